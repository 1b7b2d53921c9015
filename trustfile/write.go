package trustfile

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// privateMode is the mode of every config that we write, since it can hold credentials.
const privateMode fs.FileMode = 0o600

// target is the file that a symlinked config leads to.
func (c Config) target() string {
	target, _ := filepath.EvalSymlinks(c.Path)
	return cmp.Or(target, c.Path)
}

func (c Config) write(old []byte, pieces [][]byte) (inPlace bool, err error) {
	target := c.target()
	existing, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return false, replace(target, nil, privateMode, pieces)
	}
	if err != nil {
		return false, err
	}
	// A rename would succeed on a file that was made read-only on purpose.
	if existing.Mode()&0o222 == 0 {
		return false, fs.ErrPermission
	}
	if err := unix.Access(target, unix.W_OK); err != nil {
		return false, err
	}
	mode := privateMode
	if c.isSettings {
		mode = existing.Mode().Perm()
	}
	err = replace(target, existing, mode, pieces)
	if errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EXDEV) || isReadOnly(err) {
		return true, overwrite(target, old, mode, pieces)
	}
	return false, err
}

func replace(target string, existing fs.FileInfo, mode fs.FileMode, pieces [][]byte) error {
	dir := filepath.Dir(target)
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if existing != nil {
		owner := existing.Sys().(*syscall.Stat_t)
		// Losing only the group changes nothing for a file of mode 0600.
		err := pending.Chown(int(owner.Uid), int(owner.Gid))
		if err != nil && (int(owner.Uid) != os.Geteuid() || mode != privateMode) {
			return err
		}
	}
	for _, piece := range pieces {
		if _, err := pending.Write(piece); err != nil {
			return err
		}
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	// The new config is in place; some file systems cannot sync a directory, which is no failure.
	parent, err := os.Open(dir)
	if err == nil {
		_ = parent.Sync()
		_ = parent.Close()
	}
	return nil
}

// overwrite is for a file that cannot be replaced, such as a single-file bind mount.
// It first claims the space with trailing blanks, which leave the old JSON valid.
func overwrite(target string, old []byte, mode fs.FileMode, pieces [][]byte) error {
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	writeAt := func(data []byte, offset int) error {
		if _, err := file.WriteAt(data, int64(offset)); err != nil {
			return err
		}
		return file.Sync()
	}
	blanks := func(n int) []byte { return bytes.Repeat([]byte(" "), max(n, 0)) }

	kept := len(pieces[0])
	changed := bytes.Join(pieces[1:], nil)
	size := kept + len(changed)
	if err := writeAt(blanks(size-len(old)), len(old)); err != nil {
		return errors.Join(err, file.Truncate(int64(len(old))))
	}
	if err := writeAt(append(changed, blanks(len(old)-size)...), kept); err != nil {
		return errors.Join(err, writeAt(old[kept:], kept), file.Truncate(int64(len(old))))
	}
	_ = file.Chmod(mode) // Only its owner can.
	return errors.Join(file.Truncate(int64(size)), file.Sync())
}
