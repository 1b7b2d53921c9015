package preflight

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"claude-preflight/preflight/internal/dialog"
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
	workspaces = each(ctx, workspaces, planToUntrust)
	stale, err := r.staleWorkspaces(ctx)
	if err != nil {
		return workspaces, err
	}

	workspaces = each(ctx, append(workspaces, stale...), r.checkHome)
	if stop := failureOf(workspaces); stop != nil {
		return stopEarly(ctx, workspaces, stop)
	}

	// The user's settings are written first. If that fails, the trust in the config is still cleared.
	workspaces, settingsErr := r.withdrawServers(ctx, workspaces)
	workspaces, err = r.writeEdits(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	if r.DryRun {
		workspaces, err = readTrust(ctx, workspaces)
		return workspaces, cmp.Or(err, settingsErr)
	}
	for i := range workspaces {
		workspaces[i].Trust = TrustUntrusted
	}
	return workspaces, settingsErr
}

// planToUntrust notes the edits for the config, and the other checkouts that lose their trust with this one.
func planToUntrust(_ context.Context, w workspace) (workspace, error) {
	w.edits.Config = withdrawals(w.job.Keys)
	w.SharedWith = w.job.SharedWith()
	return w, nil
}

// withdrawServers takes our approvals out of the user's settings, and then plans to forget their record.
// So a failure here leaves the record for the next try, and does not keep the trust from being cleared.
func (r request) withdrawServers(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	leaving := map[trustfile.Config][]string{}
	for _, w := range workspaces {
		leaving[w.job.Config] = append(leaving[w.job.Config], w.job.Keys...)
	}
	for config, keys := range leaving {
		byKey, err := dialog.WithdrawServers(ctx, config, keys)
		if err != nil {
			return workspaces, err
		}
		settings := editsByFile{}
		for _, edits := range byKey {
			settings.add(config.UserSettings(), edits.Settings)
		}
		done, err := r.apply(ctx, settings)
		if err != nil {
			return workspaces, err
		}
		for i, w := range workspaces {
			if w.job.Config != config {
				continue
			}
			for _, key := range w.job.Keys {
				w = w.withChanges(done, config.UserSettings(), byKey[key].Settings)
				w.edits.Config = slices.Concat(byKey[key].Config, w.edits.Config)
			}
			workspaces[i] = w
		}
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

// staleWorkspaces returns a workspace for each directory that is gone and has something to clear.
func (r request) staleWorkspaces(ctx context.Context) ([]workspace, error) {
	if !r.Stale {
		return nil, nil
	}
	j, err := r.jobIn(".")
	if err != nil {
		return nil, err
	}
	if err := needConfig(j); err != nil {
		return nil, err
	}
	gone, err := j.Config.Gone(ctx)
	if err != nil {
		return nil, err
	}
	approved, err := dialog.ApprovedServers(ctx, j.Config)
	if err != nil {
		return nil, err
	}

	edits := editsByFile{}
	for _, key := range gone {
		edits.add(j.Config, forget(key))
	}
	needed, err := edits.needed(ctx)
	var stale []workspace
	for _, key := range gone {
		if len(needed.among(j.Config, forget(key))) > 0 || approved[key] != nil {
			dir := trustfile.KeyDir(key)
			j.Workspace = trustfile.Workspace{Dir: dir, Root: dir, Keys: []string{key}}
			w := r.newWorkspace(ctx, j)
			w.edits.Config = forget(key)
			stale = append(stale, w)
		}
	}
	return stale, err
}
