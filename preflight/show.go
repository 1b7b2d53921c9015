package preflight

import "context"

// show lists every rule with its status, and all that the repository allows or runs.
func (r request) show(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if err != nil {
		return nil, err
	}

	workspaces = each(ctx, workspaces, r.checkHome, r.compareLock)
	if stop := failureOf(workspaces); stop != nil {
		return stopEarly(ctx, workspaces, stop)
	}

	// Reading the trust also shows that the config is sound. Claude would reset a corrupt one.
	workspaces, err = readTrust(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	return each(ctx, workspaces, r.probeIfInstalled, r.runChecks, r.findLossesWithoutTrust, listGrants), nil
}

// probeIfInstalled leaves the rules unverified if there is no claude and none was named.
func (r request) probeIfInstalled(ctx context.Context, w workspace) (workspace, error) {
	_, err := findClaude(ctx, w.job)
	isInstalled := err == nil
	if isInstalled || w.job.Claude != "" {
		return r.probe(ctx, w)
	}
	return w, nil
}
