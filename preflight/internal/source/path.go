package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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

// IsAbsent reports whether there is certainly nothing at path.
func IsAbsent(path string) bool {
	_, err := os.Lstat(path)
	return err != nil && Fault(filepath.Dir(path), err) == nil
}

// Upward returns the clean path and each of its parents, the nearest first.
func Upward(path string) []string {
	paths := []string{path}
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		paths = append(paths, path)
	}
	return paths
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
	return entries, Unreadable(root, dir, err)
}

// Unreadable takes the error from opening path, and returns a file with that Err, or nil if [Fault] finds none.
func Unreadable(root, path string, err error) *File {
	err = Fault(path, err)
	if err == nil {
		return nil
	}
	file := At(root, path)
	file.Err = err
	return file
}
