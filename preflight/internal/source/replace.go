package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

var errOwner = errors.New("it would change its owner or group; run this as its owner")

// Replace writes a file atomically. A link to it stays a link, and it keeps its mode, owner and group.
func Replace(path string, content []byte) error {
	path = Physical(path)
	dir := renameio.WithTempDir(filepath.Dir(path))
	before, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return renameio.WriteFile(path, content, 0o644, dir)
	}
	if err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, dir)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	owner := before.Sys().(*syscall.Stat_t)
	if pending.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		return errOwner
	}
	_, err = pending.Write(content)
	if err = errors.Join(err, pending.Chmod(before.Mode())); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
