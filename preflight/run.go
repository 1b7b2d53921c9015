package preflight

import "context"

// run trusts each workspace, and then proves that the job will have what the repository declares.
func (r request) run(ctx context.Context) ([]workspace, error) {
	workspaces, err := r.resolveAll(ctx)
	if err != nil {
		return nil, err
	}

	// Nothing is written for any workspace unless all of them may be trusted.
	workspaces = each(ctx, workspaces, r.checkHome, r.refuseFork, r.refuseBroadKey, r.compareLock)
	if stop := r.reasonNotToTrust(workspaces); stop != nil {
		return stopped(ctx, workspaces, stop)
	}

	workspaces, err = r.grantTrust(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	if r.DryRun {
		return each(ctx, workspaces, describeEnabled, r.judge, r.findDialogs), nil
	}

	workspaces, err = r.probeUntilTrustHolds(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	workspaces = each(ctx, workspaces, describeEnabled, r.judge, r.findDialogs)
	workspaces = r.eachPassing(ctx, workspaces, compareWorktree, r.runTests, r.proveSession, r.sendLivePrompt)
	return r.noteUnusedWaivers(workspaces, jobKinds), nil
}
