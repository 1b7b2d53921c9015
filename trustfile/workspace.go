// Package trustfile reads and changes the workspace trust in Claude Code's config file,
// normally ~/.claude.json.
//
// [Resolve] finds the keys that Claude Code looks up for a directory, [Locate] finds the file, and
// [Config.Set] changes those keys under Claude Code's own lock, leaving every other byte as it was.
// [Config.Apply] does the same for other values.
package trustfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"
)

// Workspace is a directory as Claude Code sees it.
type Workspace struct {
	// Dir is the physical directory.
	Dir string
	// Root is the top of the checkout that holds Dir, or Dir outside any.
	Root string
	// Keys has every spelling of the trust key that a known release uses, the newest first.
	Keys []string
}

const worktreesPrefix = "worktrees:"

// KeyDir returns the directory that a trust key stands for.
func KeyDir(key string) string { return strings.TrimPrefix(key, worktreesPrefix) }

// Resolve finds the trust keys of dir from the file system alone, as Claude Code does.
func Resolve(dir string) (Workspace, error) {
	physical, err := physicalDir(dir)
	if err != nil {
		return Workspace{}, fmt.Errorf("cannot use %q as a workspace: %w", dir, err)
	}
	for root := physical; ; root = filepath.Dir(root) {
		info, err := os.Stat(filepath.Join(root, ".git"))
		if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			return Workspace{Dir: physical, Root: root, Keys: checkoutKeys(root)}, nil
		}
		if root == "/" {
			return Workspace{Dir: physical, Root: physical, Keys: []string{physical}}, nil
		}
	}
}

func physicalDir(dir string) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	if !info.IsDir() {
		return "", syscall.ENOTDIR
	}
	if !filepath.IsAbs(dir) {
		cwd, err := syscall.Getwd()
		if err != nil {
			return "", err
		}
		dir = cwd + "/" + dir // Join would cancel ".." against a symlink.
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err == nil && !utf8.ValidString(dir) {
		err = errors.New("claude cannot start in a path that is not UTF-8; rename it")
	}
	return dir, err
}

// SharedWith returns the other checkouts that have one of this workspace's keys, and so share its trust.
func (w Workspace) SharedWith() []string {
	var candidates []string
	for _, key := range w.Keys {
		dir := KeyDir(key)
		candidates = append(candidates, dir)
		for _, common := range []string{dir, filepath.Join(dir, ".git")} {
			for _, admin := range filesIn(filepath.Join(common, "worktrees"), func(string) bool { return true }) {
				dotGit := resolveAgainst(admin, readPointer(filepath.Join(admin, "gitdir")))
				candidates = append(candidates, filepath.Dir(dotGit))
			}
		}
	}

	var shared []string
	isOurs := func(key string) bool { return slices.Contains(w.Keys, key) }
	for _, dir := range candidates {
		other, err := Resolve(dir)
		isCheckout := err == nil && exists(filepath.Join(other.Root, ".git"))
		if isCheckout && other.Root != w.Root && slices.ContainsFunc(other.Keys, isOurs) {
			shared = append(shared, other.Root)
		}
	}
	slices.Sort(shared)
	return slices.Compact(shared)
}

// checkoutKeys follows a linked worktree to its repository. Only one that the repository
// points back to counts, so that a forged .git file cannot choose the key.
func checkoutKeys(root string) []string {
	own := []string{root}
	dotGit := filepath.Join(root, ".git")
	pointer, isLinked := strings.CutPrefix(readPointer(dotGit), "gitdir:")
	if !isLinked {
		return own
	}
	admin := resolveAgainst(root, strings.TrimSpace(pointer))
	commonDir := readPointer(filepath.Join(admin, "commondir"))
	common := resolveAgainst(admin, commonDir)
	if commonDir == "" || filepath.Dir(admin) != filepath.Join(common, "worktrees") {
		return own
	}
	back, err := filepath.EvalSymlinks(resolveAgainst(admin, readPointer(filepath.Join(admin, "gitdir"))))
	if err != nil || back != dotGit {
		return own
	}

	older := common
	name := filepath.Base(common)
	if name == ".git" {
		older = filepath.Dir(common)
	}
	newer := older
	switch {
	case pointer != " "+strings.TrimSpace(pointer):
		newer = worktreesPrefix + root
	case name == ".git":
	case exists(filepath.Join(common, ".git")):
		newer = root
	case !strings.HasSuffix(name, ".git") && name != ".bare" && !strings.Contains(common, "/.git/"):
		newer = worktreesPrefix + common
	}
	return slices.Compact([]string{newer, older})
}

// readPointer returns the text of one of git's one-line files, or "".
func readPointer(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return strings.TrimSpace(string(text))
}

func resolveAgainst(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
