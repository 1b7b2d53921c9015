package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"claude-preflight/preflight/internal/git"
)

var errDangling = errors.New("it is a link to nothing, or lies behind one")

// Name returns path relative to root if it lies under it.
func Name(root, path string) string {
	name, err := filepath.Rel(root, path)
	if err != nil || !Within(root, path) {
		return path
	}
	return name
}

// Within reports whether the clean path is dir or lies under it. It follows no links.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// Resolve returns the clean path that a process in dir means by path. It follows no links.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// ResolveTilde is like [Resolve], but takes a leading ~ for the home directory.
func ResolveTilde(home, dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return Resolve(dir, path)
}

// Exists reports whether something is at path, if only a link to nothing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a folder, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Physical resolves the links in as much of path as exists.
func Physical(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Physical(parent), filepath.Base(path))
}

// Fault takes the error from opening path, and returns nil if it only means that nothing is there.
// A closed folder or a broken link on the way may hide something, so those stay errors.
func Fault(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	// The nearest thing that is there decides.
	info, err := os.Lstat(path)
	for err != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		info, err = os.Lstat(path)
	}
	if err == nil && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	if _, err := os.Stat(path); err != nil {
		return errDangling
	}
	return nil
}

// List returns the entries of a folder in the checkout at root, which are none if there is certainly no such folder.
// If it cannot be read, the second result stands for it and has the Err.
func List(root, dir string) (entries []os.DirEntry, unreadable *File) {
	entries, err := os.ReadDir(dir)
	if err = Fault(dir, err); err != nil {
		unreadable = At(root, dir)
		unreadable.Err = err
	}
	return entries, unreadable
}

type ownership struct {
	resolve     sync.Once
	isLinkedOut bool
}

// IsLinkedOut reports whether the file is reached by a link in the checkout that leads out of its tracked files.
// The repository's author can aim such a link at any secret on this machine, so its text is not to be shown.
func (f *File) IsLinkedOut() bool {
	f.resolve.Do(func() {
		if !f.isUnderRoot() {
			return
		}
		target := Physical(f.Path)
		repo := git.Repo{Root: f.root}
		f.isLinkedOut = target != f.Path &&
			(!Within(f.root, target) || !repo.TracksExactly(context.Background(), Name(f.root, target)))
	})
	return f.isLinkedOut
}

// InCheckout reports whether the file, links followed, belongs to the repository.
func (f *File) InCheckout() bool { return f.isUnderRoot() && !f.IsLinkedOut() }

func (f *File) isUnderRoot() bool { return f.root != "" && Within(f.root, f.Path) }
