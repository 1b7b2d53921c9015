package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"claude-preflight/preflight/internal/source"
	"claude-preflight/trustfile"
)

// Broad refuses a key that stands for far more than the directory that was asked for.
func Broad(workspace trustfile.Workspace, home string) error {
	for _, key := range workspace.Keys {
		if key != workspace.Dir && (key == "/" || key == source.Physical(home)) {
			return fmt.Errorf("refusing too broad a key: %s is a repository, so to trust %s is to trust every plain directory under it. "+
				"Run `git init` in the workspace, or override with --allow-broad-trust", key, workspace.Dir)
		}
	}
	return nil
}

// ForeignHome refuses, for root, a config in another account's home. Passwd is the text of /etc/passwd.
func ForeignHome(config, home, passwd string) error {
	type account struct {
		name string
		uid  int
	}
	owners := map[string]account{}
	for line := range strings.Lines(passwd) {
		if fields := strings.Split(line, ":"); len(fields) >= 7 && filepath.IsAbs(fields[5]) {
			uid, err := strconv.Atoi(fields[2])
			dir := source.Physical(filepath.Clean(fields[5]))
			if _, taken := owners[dir]; err == nil && (!taken || uid == 0) {
				owners[dir] = account{fields[0], uid}
			}
		}
	}
	for dir := source.Physical(filepath.Dir(config)); dir != "/"; dir = filepath.Dir(dir) {
		// System accounts name folders such as /var/www or /bin without owning them.
		if owner := owners[dir]; owner.uid != 0 && (dir == source.Physical(home) || ownerOf(dir) == owner.uid) {
			return fmt.Errorf("refusing to run as root in %s's home: claude would take over %s. Pass --user %s", owner.name, config, owner.name)
		}
	}
	return nil
}

func ownerOf(path string) int {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return int(info.Sys().(*syscall.Stat_t).Uid)
}

// OutsideCheckout reports whether the author of the checkout at root has no say over path.
// CIWorkspace, if not empty, is the folder into which CI puts checkouts.
func OutsideCheckout(path, root, ciWorkspace string) bool {
	top := root
	// A submodule, or a folder of an unpacked archive, can be part of a larger checkout.
	if info, err := os.Lstat(filepath.Join(root, ".git")); err != nil || !info.IsDir() {
		if ciWorkspace != "" && source.Within(source.Physical(ciWorkspace), root) {
			top = source.Physical(ciWorkspace)
		}
	}
	// A link on the way could lead anywhere.
	for step := path; step != "/"; step = filepath.Dir(step) {
		if source.Within(top, source.Physical(step)) {
			return false
		}
	}
	return true
}
