package preflight

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/lock"
	"claude-preflight/preflight/internal/source"
)

// lock records all that configures claude in each workspace.
func (r request) lock(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if err != nil {
		return nil, err
	}
	return each(ctx, workspaces, r.writeLock), nil
}

func (r request) writeLock(ctx context.Context, w workspace) (workspace, error) {
	old := r.readLock(w)
	if !r.mayReplace(old, w) {
		return w, old.unusable()
	}
	isOutside := r.isOutsideCheckout(old, w)
	if r.AllScopes && !isOutside {
		return w, usageError("--all-scopes records personal settings, so name a file outside the checkout with --lock")
	}
	allScopes := r.AllScopes || old.AllScopes && isOutside

	p, err := w.project()
	if err != nil {
		return w, err
	}
	taken, err := inventory.Take(ctx, p, lock.Lock{AllScopes: allScopes}.Files(p))
	if err != nil {
		return w, err
	}
	l, err := lock.New(taken.Items, allScopes)
	if err != nil {
		return w, failWith(ExitFindings, err)
	}
	content, err := l.Encode()
	if err != nil {
		return w, failWith(ExitFindings, err)
	}

	isChanged := !bytes.Equal(content, old.raw)
	if isChanged && !r.DryRun {
		if err := saveLock(ctx, old.path, content); err != nil {
			return w, failWith(ExitFindings, fmt.Errorf("cannot write the lock %s: %w", old.path, err))
		}
	}
	w.Changed = isChanged
	w.Lock = &Locked{Path: old.path, Grants: len(l.Grants), Restrictions: len(l.Restrictions), Other: len(l.Other)}
	return r.withFindings(w, lock.Doubts(taken.Doubts)...), nil
}

// mayReplace is false for a file that is no lock and may be somebody's data.
func (r request) mayReplace(old lockFile, w workspace) bool {
	if !errors.Is(old.err, lock.ErrCorrupt) {
		return old.err == nil || errors.Is(old.err, fs.ErrNotExist)
	}
	// The repository can aim a link at any file.
	info, err := os.Lstat(old.path)
	isRegular := err == nil && info.Mode().IsRegular()
	if r.Lock == "" {
		return isRegular
	}
	return len(old.raw) == 0 && (isRegular || r.isOutsideCheckout(old, w))
}

func saveLock(ctx context.Context, path string, content []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return source.Replace(path, content)
}
