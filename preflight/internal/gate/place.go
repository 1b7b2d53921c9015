package gate

import (
	"fmt"
	"os"
	"path/filepath"

	"claude-preflight/preflight/internal/source"
	"claude-preflight/trustfile"
)

// Broad refuses a key that stands for far more than the directory that was asked for.
func Broad(workspace trustfile.Workspace, home string) error {
	for _, key := range workspace.Keys {
		if key != workspace.Dir && (key == "/" || key == source.Physical(home)) {
			return fmt.Errorf("refusing too broad a key: %s is a repository, "+
				"so to trust %s is to trust every plain directory under it. "+
				"Run `git init` in the workspace, or override with --allow-broad-trust", key, workspace.Dir)
		}
	}
	return nil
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
