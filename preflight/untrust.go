package preflight

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"claude-preflight/preflight/internal/dialog"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/trustfile"
)

// untrust clears the trust and the approvals of each workspace, and with Stale of every directory that is gone.
func (r request) untrust(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usageError("%w; `claude-preflight untrust --stale` clears directories that are gone", err)
	}
	if err != nil {
		return nil, err
	}
	var edits []dialog.Edits
	for i, w := range workspaces {
		workspaces[i].SharedWith = w.job.SharedWith()
		servers := dialog.WithdrawServers(ownServers(ctx, w, workspaces))
		edits = append(edits, dialog.Edits{Config: withdrawals(w.job.Keys), Settings: servers})
	}

	stale, err := r.staleWorkspaces(ctx)
	if err != nil {
		return workspaces, err
	}
	for _, w := range stale {
		workspaces = append(workspaces, w)
		edits = append(edits, dialog.Edits{Config: forget(w.Key)})
	}

	workspaces = each(ctx, workspaces, r.checkHome)
	if stop := failureOf(workspaces); stop != nil {
		return stopped(ctx, workspaces, stop)
	}
	workspaces, err = r.write(ctx, workspaces, edits)
	if err != nil {
		return workspaces, err
	}
	if r.DryRun {
		return readTrust(ctx, workspaces)
	}
	for i := range workspaces {
		workspaces[i].Trust = TrustUntrusted
	}
	return workspaces, nil
}

// withdrawals are the edits that take back what the config grants to keys.
func withdrawals(keys []string) []trustfile.Edit {
	return append(trustfile.TrustEdits(keys, false), dialog.WithdrawImports(keys)...)
}

// forget also removes the key's entry, unless claude has kept something else in it.
func forget(key string) []trustfile.Edit {
	return append(withdrawals([]string{key}), trustfile.Edit{Action: trustfile.Prune, Path: trustfile.EntryPath(key)})
}

// ownServers returns the workspace's approved servers. An approval goes by name, so it leaves out those that a
// workspace which stays trusted has too. A file that cannot be read never keeps the trust from being cleared.
func ownServers(ctx context.Context, w workspace, leaving []workspace) []string {
	p, err := w.project()
	if err != nil {
		return nil
	}
	names := dialog.ServersApprovedByUser(p)
	if len(names) == 0 {
		return nil
	}
	if _, err := w.job.Config.UserSettings().Needed(ctx, dialog.WithdrawServers(names)); err != nil {
		return nil
	}
	trusted, _ := w.job.Config.TrustedKeys(ctx)
	for _, key := range trusted {
		place, err := trustfile.Resolve(trustfile.KeyDir(key))
		isLeaving := func(other workspace) bool { return slices.Contains(other.job.Keys, key) }
		if err != nil || slices.ContainsFunc(leaving, isLeaving) {
			continue
		}
		elsewhere := w.job
		elsewhere.Workspace = place
		other, err := project.Load(ctx, elsewhere)
		if err == nil {
			kept := other.ProjectServerNames()
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(kept, name) })
		}
	}
	return names
}

// staleWorkspaces returns a workspace for each directory that is gone and has something to clear.
func (r request) staleWorkspaces(ctx context.Context) ([]workspace, error) {
	if !r.Stale {
		return nil, nil
	}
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
	gone, err := described.Config.Gone(ctx)
	if err != nil {
		return nil, err
	}

	edits := editsByFile{}
	for _, key := range gone {
		edits.add(described.Config, forget(key))
	}
	needed, err := edits.needed(ctx)
	var stale []workspace
	for _, key := range gone {
		if len(needed.among(described.Config, forget(key))) > 0 {
			dir := trustfile.KeyDir(key)
			described.Workspace = trustfile.Workspace{Dir: dir, Root: dir, Keys: []string{key}}
			stale = append(stale, r.newWorkspace(ctx, described))
		}
	}
	return stale, err
}
