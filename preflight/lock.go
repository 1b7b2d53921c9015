package preflight

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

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

func (r *run) readLock(w *workspace) (l lockFile) {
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

func (r *run) isOutside(l lockFile, w *workspace) bool {
	return gate.OutsideCheckout(l.path, w.Root, cmp.Or(r.getenv("GITHUB_WORKSPACE"), r.getenv("CI_PROJECT_DIR")))
}

func (r *run) compareLock(ctx context.Context, w *workspace) error {
	l := r.readLock(w)
	if errors.Is(l.err, fs.ErrNotExist) && r.Lock == "" {
		return nil
	} else if l.err != nil {
		return l.unusable()
	}
	p, err := w.project()
	if err != nil {
		return err
	}
	items, err := inventory.Take(p, l.Files(p))
	if err != nil {
		return err
	}
	accept := "claude-preflight lock " + shell.Quote(w.Dir)
	if r.Lock != "" {
		accept += " --lock " + shell.Quote(l.path)
	}
	changes := l.Compare(p, items)
	w.reviewed = r.Lock != "" && r.isOutside(l, w) && !slices.ContainsFunc(changes, func(c lock.Change) bool { return c.Loosens })
	w.drift = r.waive(lock.Findings(ctx, p, changes, accept))
	return nil
}

func (r *run) writeLock(w *workspace) error {
	old := r.readLock(w)
	// Any other file that is no lock may be somebody's data.
	isOursToMend := errors.Is(old.err, lock.ErrCorrupt) && (r.Lock == "" || len(old.raw) == 0)
	if old.err != nil && !errors.Is(old.err, fs.ErrNotExist) && !isOursToMend {
		return old.unusable()
	}
	if r.AllScopes && !r.isOutside(old, w) {
		return failWith(ExitUsage, errors.New("--all-scopes records personal settings, so name a file outside the checkout with --lock"))
	}
	p, err := w.project()
	if err != nil {
		return err
	}
	allScopes := r.AllScopes || old.AllScopes && r.isOutside(old, w)
	items, err := inventory.Take(p, lock.Lock{AllScopes: allScopes}.Files(p))
	if err != nil {
		return err
	}
	l, err := lock.New(items, allScopes)
	if err != nil {
		return failWith(ExitFindings, err)
	}
	content, err := l.Encode()
	if err != nil {
		return err
	}
	changed := !bytes.Equal(content, old.raw)
	if changed && !r.DryRun {
		dir := filepath.Dir(old.path)
		if err := errors.Join(os.MkdirAll(dir, 0o755), renameio.WriteFile(old.path, content, 0o644, renameio.WithTempDir(dir))); err != nil {
			return failWith(ExitFindings, fmt.Errorf("cannot write the lock: %w", err))
		}
	}
	w.Changed, w.Lock = changed, &Locked{Path: old.path, Grants: len(l.Grants), Restrictions: len(l.Restrictions)}
	return nil
}
