package preflight

import "context"

// run trusts each workspace, and then proves that the job will have what the repository declares.
// The caller starts the job's command; see [Report.Launch].
func (r request) run(ctx context.Context) ([]workspace, error) {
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
	if r.DryRun {
		return each(ctx, workspaces, sayWhatTrustEnables, r.runChecks, r.findTerminalDialogs), nil
	}

	workspaces, err = r.probeAndConfirmTrust(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	// The checks run even after a failure, so that the report is full. The costly steps are only for a pass.
	workspaces = each(ctx, workspaces, sayWhatTrustEnables, r.runChecks, r.findTerminalDialogs)
	workspaces = r.eachPassing(ctx, workspaces, compareWorktree, r.runTests, r.proveTerminalSession, r.sendLivePrompt)
	return r.noteUnusedWaivers(workspaces, jobKinds), nil
}
