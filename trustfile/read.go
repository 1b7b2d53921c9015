package trustfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxSize = 1 << 30
	// Claude Code writes a bind-mounted config in place, so a read can catch half of one.
	tornReadRetries = 3
	tornReadPause   = 50 * time.Millisecond
)

// Content returns the file's JSON, or nothing for a missing file. It waits out a write that is half done.
func (c Config) Content(ctx context.Context) ([]byte, error) {
	doc, err := c.load(ctx, wanted{})
	if err != nil {
		return nil, err
	}
	return bytes.TrimPrefix(doc.data, byteOrderMark), nil
}

func (c Config) load(ctx context.Context, want wanted) (*document, error) {
	var data []byte
	for attempt := 0; ; attempt++ {
		var err error
		data, err = c.read(data[:0])
		if err != nil {
			return nil, err
		}
		doc, err := c.parse(data, want)
		mayBeTorn := err != nil || len(data) == 0 && c.justChanged()
		if !mayBeTorn || attempt == tornReadRetries {
			return doc, err
		}
		if err := pause(ctx, tornReadPause); err != nil {
			return nil, err
		}
	}
}

func (c Config) justChanged() bool {
	info, err := os.Stat(c.Path)
	return err == nil && time.Since(info.ModTime()) < time.Second
}

func (c Config) parse(data []byte, want wanted) (*document, error) {
	if c.isSettings && len(bytes.Trim(bytes.TrimPrefix(data, byteOrderMark), jsonSpace)) == 0 {
		return &document{data, &node{start: len(data), end: len(data)}}, nil
	}
	if len(data) == 0 && exists(c.Path) && c.hasBackup() {
		return nil, c.fault(nil, "the config is empty although it has a backup, so it was probably cut short",
			"Restore it from "+c.UserDir+"/backups, or delete it to start afresh.")
	}
	if len(data) == 0 {
		return &document{root: &node{}}, nil
	}
	doc, flaw := scan(data, want)
	if flaw != nil {
		return nil, c.corrupt(data, flaw)
	}
	return doc, nil
}

// read returns the file's content, reusing buffer. A missing file is empty.
func (c Config) read(buffer []byte) ([]byte, error) {
	file, info, err := c.open()
	if file == nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(buffer)
	content.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(file, maxSize)); err != nil {
		return nil, c.unreadable(err)
	}
	return content.Bytes(), nil
}

// holds reports whether the file still has this content, without a second copy in memory.
func (c Config) holds(data []byte) bool {
	file, info, err := c.open()
	if file == nil {
		return err == nil && len(data) == 0
	}
	defer file.Close()
	if info.Size() != int64(len(data)) {
		return false
	}
	buffer := make([]byte, min(len(data), 256<<10))
	for want := range slices.Chunk(data, 256<<10) {
		got := buffer[:len(want)]
		_, err := io.ReadFull(file, got)
		if err != nil || !bytes.Equal(got, want) {
			return false
		}
	}
	return true
}

// open returns no file and no error if the config does not exist.
func (c Config) open() (*os.File, fs.FileInfo, error) {
	if c.Path == "" {
		return nil, nil, c.fault(nil, "the config has no place", "Give Locate a Home or a ConfigDir.")
	}
	file, err := os.OpenFile(c.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, c.danglingLink()
	}
	if err != nil {
		return nil, nil, c.unreadable(err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		err = c.unreadable(err)
	case info.IsDir():
		err = c.fault(syscall.EISDIR, c.noun()+" is a directory, which Docker makes when the file to mount is missing",
			"Remove it, and create the file (containing {}) before mounting it.")
	case !info.Mode().IsRegular():
		err = c.fault(nil, c.noun()+" is not a regular file", "Replace it with one, or set CLAUDE_CONFIG_DIR.")
	case info.Size() > maxSize:
		err = c.fault(nil, c.noun()+" is larger than the limit of 1 GiB", "Trim it, or set CLAUDE_CONFIG_DIR.")
	default:
		return file, info, nil
	}
	_ = file.Close()
	return nil, nil, err
}

// danglingLink returns an error if a file that cannot be found is a link.
func (c Config) danglingLink() error {
	target, _ := os.Readlink(c.Path)
	if target == "" {
		return nil
	}
	return c.fault(fs.ErrNotExist, c.noun()+" is a dangling link to "+target, "Create that file, or remove the link.")
}

func (c Config) hasBackup() bool {
	prefix := filepath.Base(c.Path) + ".backup"
	isBackup := func(name string) bool { return strings.HasPrefix(name, prefix) }
	return len(filesIn(filepath.Join(c.UserDir, "backups"), isBackup)) > 0 ||
		len(filesIn(filepath.Dir(c.Path), isBackup)) > 0
}

func filesIn(dir string, match func(name string) bool) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if match(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
