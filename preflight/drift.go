package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"claude-preflight/preflight/internal/gate"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/lock"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

// lockFile is a workspace's lock as it was found.
type lockFile struct {
	lock.Lock
	path string
	raw  []byte
	err  error
}

func (r request) readLock(w workspace) (l lockFile) {
	if l.path, l.err = filepath.Abs(cmp.Or(r.Lock, filepath.Join(w.Dir, ".claude", "preflight.lock"))); l.err != nil {
		return l
	}
	switch file := source.Read(w.Root, l.path); {
	case file == nil:
		l.err = fs.ErrNotExist
	case file.Err != nil:
		l.err = file.Err
	default:
		l.raw = file.Raw
		l.Lock, l.err = lock.Decode(file.Text)
	}
	return l
}

func (l lockFile) unusable() error {
	if errors.Is(l.err, fs.ErrNotExist) {
		l.err = errors.New("it does not exist; write it with `claude-preflight lock --lock FILE`")
	}
	return failWith(ExitFindings, fmt.Errorf("cannot use the lock %s: %w", l.path, l.err))
}

func (r request) isOutside(l lockFile, w workspace) bool {
	return gate.OutsideCheckout(l.path, w.Root, cmp.Or(w.job.Getenv("GITHUB_WORKSPACE"), w.job.Getenv("CI_PROJECT_DIR")))
}

// compareLock reports what has changed since the lock, if there is one.
func (r request) compareLock(ctx context.Context, w workspace) (workspace, error) {
	l := r.readLock(w)
	if errors.Is(l.err, fs.ErrNotExist) && r.Lock == "" {
		return w, nil
	} else if l.err != nil {
		return w, l.unusable()
	}
	p, err := w.project()
	if err != nil {
		return w, err
	}
	items, err := inventory.Take(p, l.Files(p))
	if err != nil {
		return w, err
	}
	accept := "claude-preflight lock " + shell.Quote(w.Dir)
	if r.Lock != "" {
		accept += " --lock " + shell.Quote(l.path)
	}
	changes := l.Compare(p, items)
	return r.withFindings(w, lock.Findings(ctx, p, changes, accept)...), nil
}
