package preflight

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/lock"
)

// lock records what each workspace grants and restricts.
func (r request) lock(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if err != nil {
		return nil, err
	}
	return each(ctx, workspaces, r.writeLock), nil
}

func (r request) writeLock(_ context.Context, w workspace) (workspace, error) {
	old := r.readLock(w)
	// Any other file that is no lock may be somebody's data.
	isOursToMend := errors.Is(old.err, lock.ErrCorrupt) && (r.Lock == "" || len(old.raw) == 0)
	if old.err != nil && !errors.Is(old.err, fs.ErrNotExist) && !isOursToMend {
		return w, old.unusable()
	}
	if r.AllScopes && !r.isOutside(old, w) {
		return w, failWith(ExitUsage, errors.New("--all-scopes records personal settings, so name a file outside the checkout with --lock"))
	}
	p, err := w.project()
	if err != nil {
		return w, err
	}
	allScopes := r.AllScopes || old.AllScopes && r.isOutside(old, w)
	items, err := inventory.Take(p, lock.Lock{AllScopes: allScopes}.Files(p))
	if err != nil {
		return w, err
	}
	l, err := lock.New(items, allScopes)
	if err != nil {
		return w, failWith(ExitFindings, err)
	}
	content, err := l.Encode()
	if err != nil {
		return w, err
	}
	changed := !bytes.Equal(content, old.raw)
	if changed && !r.DryRun {
		dir := filepath.Dir(old.path)
		if err := errors.Join(os.MkdirAll(dir, 0o755), renameio.WriteFile(old.path, content, 0o644, renameio.WithTempDir(dir))); err != nil {
			return w, failWith(ExitFindings, fmt.Errorf("cannot write the lock: %w", err))
		}
	}
	w.Changed, w.Lock = changed, &Locked{Path: old.path, Grants: len(l.Grants), Restrictions: len(l.Restrictions)}
	return w, nil
}
