package preflight

import (
	"context"
	"errors"
	"io/fs"

	"claude-preflight/trustfile"
)

// untrust clears the trust of each workspace, and with Stale that of every directory that is gone.
func (r request) untrust(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usageError("%w\n`claude-preflight untrust --stale` clears directories that are gone", err)
	}
	if err != nil {
		return nil, err
	}
	if r.Stale {
		stale, err := r.staleWorkspaces(ctx)
		if err != nil {
			return workspaces, err
		}
		workspaces = append(workspaces, stale...)
	}

	workspaces = each(ctx, workspaces, checkHome)
	if stop := failureOf(workspaces); stop != nil {
		return stopped(ctx, workspaces, stop)
	}
	return r.setTrust(ctx, workspaces, false)
}

func (r request) staleWorkspaces(ctx context.Context) ([]workspace, error) {
	here, err := trustfile.Resolve(".")
	if err != nil {
		return nil, err
	}
	described, err := r.describeJob(here)
	if err != nil {
		return nil, err
	}
	if err := needConfig(described); err != nil {
		return nil, err
	}
	keys, err := described.Config.Stale(ctx)
	var stale []workspace
	for _, key := range keys {
		dir := trustfile.KeyDir(key)
		described.Workspace = trustfile.Workspace{Dir: dir, Root: dir, Keys: []string{key}}
		stale = append(stale, r.newWorkspace(ctx, described))
	}
	return stale, err
}
