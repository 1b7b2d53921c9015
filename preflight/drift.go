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
	"claude-preflight/probe"
)

// lockFile is a workspace's lock as it was found.
type lockFile struct {
	lock.Lock
	path string
	raw  []byte
	err  error
}

func (r request) readLock(w workspace) lockFile {
	path, err := filepath.Abs(cmp.Or(r.Lock, filepath.Join(w.Dir, ".claude", "preflight.lock")))
	if err != nil {
		return lockFile{path: r.Lock, err: err}
	}
	file := source.Read(w.Root, path)
	if file == nil {
		return lockFile{path: path, err: fs.ErrNotExist}
	}
	l, err := lock.Decode(file.Text)
	return lockFile{Lock: l, path: path, raw: file.Raw, err: cmp.Or(file.Err, err)}
}

func (l lockFile) unusable() error {
	if errors.Is(l.err, fs.ErrNotExist) {
		l.err = errors.New("it does not exist; write it with `claude-preflight lock --lock FILE`")
	}
	return failWith(ExitFindings, fmt.Errorf("cannot use the lock %s: %w", l.path, l.err))
}

func (r request) isOutsideCheckout(l lockFile, w workspace) bool {
	ciWorkspace := cmp.Or(probe.Getenv(r.Env, "GITHUB_WORKSPACE"), probe.Getenv(r.Env, "CI_PROJECT_DIR"))
	return gate.OutsideCheckout(l.path, w.Root, ciWorkspace)
}

// compareLock reports what has changed since the lock, if there is one.
func (r request) compareLock(ctx context.Context, w workspace) (workspace, error) {
	l := r.readLock(w)
	if errors.Is(l.err, fs.ErrNotExist) && r.Lock == "" {
		return w, nil
	}
	if l.err != nil {
		return w, l.unusable()
	}
	p, err := w.project()
	if err != nil {
		return w, err
	}
	taken, err := inventory.Take(ctx, p, l.Files(p))
	if err != nil {
		return w, err
	}
	accept := "claude-preflight lock " + shell.Quote(w.Dir)
	if r.Lock != "" {
		accept += " --lock " + shell.Quote(l.path)
	}
	return r.withFindings(w, l.Findings(ctx, p, taken.Items, accept)...), nil
}
