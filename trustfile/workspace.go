// Package trustfile reads and changes the workspace trust in Claude Code's config file,
// normally ~/.claude.json.
//
// [Resolve] finds the keys that Claude Code looks up for a directory, [Locate] finds the file, and
// [Config.Set] changes those keys under Claude Code's own lock, leaving every other byte as it was.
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
		if info, err := os.Stat(filepath.Join(root, ".git")); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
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
	if dir, err = filepath.EvalSymlinks(dir); err == nil && !utf8.ValidString(dir) {
		err = errors.New("claude cannot start in a path that is not UTF-8; rename it")
	}
	return dir, err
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
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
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
