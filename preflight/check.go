package preflight

import "context"

// check proves that the job will have what the repository declares, and writes nothing.
func (r request) check(ctx context.Context) ([]workspace, error) {
	workspaces, missing, err := r.resolveAllowingMissing(ctx)
	if err != nil {
		return nil, err
	}

	workspaces = each(ctx, workspaces, r.checkHome, r.refuseForkIfLive, r.compareLock)
	if stop := failureOf(workspaces); stop != nil {
		return stopEarly(ctx, append(workspaces, missing...), stop)
	}

	// Reading the trust also shows that the config is sound. Claude would reset a corrupt one.
	workspaces, err = readTrust(ctx, workspaces)
	if err != nil {
		return append(workspaces, missing...), err
	}

	workspaces = r.probeAll(ctx, workspaces)
	// The checks run even after a failure, so that the report is full. The costly steps are only for a pass.
	workspaces = each(ctx, workspaces, r.runChecks, r.findLossesWithoutTrust, r.findTerminalDialogs)
	workspaces = r.eachPassing(ctx, workspaces, compareWorktree, r.runTests, r.proveTerminalSession, r.sendLivePrompt)
	return append(r.noteUnusedWaivers(workspaces, jobKinds), missing...), nil
}
