package preflight

import "context"

// trust writes the trust of each workspace, and starts no claude.
func (r request) trust(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if err != nil {
		return nil, err
	}

	// Nothing is written for any workspace unless all of them may be trusted.
	workspaces = each(ctx, workspaces, r.checkHome, r.refuseFork, r.refuseBroadKey, r.compareLock)
	if stop := r.refusalOrDrift(workspaces); stop != nil {
		return stopEarly(ctx, workspaces, stop)
	}

	workspaces, err = r.grantTrust(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	return each(ctx, workspaces, sayWhatTrustEnables, r.findTerminalDialogs), nil
}
