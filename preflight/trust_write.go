package preflight

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"claude-preflight/preflight/internal/dialog"
	"claude-preflight/trustfile"
)

const maxTrustWrites = 5

var errTrustLost = errors.New("another process keeps overwriting the trust in the config; " +
	"stop the claude sessions that share it, or give this job its own CLAUDE_CONFIG_DIR")

// readTrust fills in each workspace's trust, and fails on a corrupt config.
func readTrust(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	isUntrusted, err := lacking(ctx, workspaces, func(w workspace) []trustfile.Edit {
		return trustfile.TrustEdits(w.job.Keys, true)
	})
	if err != nil {
		return workspaces, err
	}
	read := slices.Clone(workspaces)
	for i, w := range read {
		if isUntrusted[i] {
			read[i].Trust = TrustUntrusted
		} else if w.Key != "" { // A missing directory has none.
			read[i].Trust = TrustAlready
		}
	}
	return read, nil
}

// lacking reports for each workspace whether its config lacks one of its values.
func lacking(ctx context.Context, workspaces []workspace, values func(workspace) []trustfile.Edit) ([]bool, error) {
	configs := editsByFile{}
	for _, w := range workspaces {
		configs.add(w.job.Config, values(w))
	}
	needed, err := configs.needed(ctx)
	var lacks []bool
	for _, w := range workspaces {
		lacks = append(lacks, len(needed.among(w.job.Config, values(w))) > 0)
	}
	return lacks, err
}

// grants returns what is to be written for a workspace: its trust, and the answers for a session that nobody attends.
func (r request) grants(ctx context.Context, w workspace) (dialog.Edits, error) {
	trust := trustfile.TrustEdits(w.job.Keys, true)
	if !r.Interactive {
		return dialog.Edits{Config: trust}, nil
	}
	p, err := w.project()
	if err != nil {
		return dialog.Edits{}, err
	}
	edits, err := dialog.Answers(ctx, p, r.Accept)
	edits.Config = append(edits.Config, trust...)
	return edits, err
}

// grantTrust makes the grants of all workspaces in one write. A dry run only reports what would change.
func (r request) grantTrust(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	for i, w := range workspaces {
		edits, err := r.grants(ctx, w)
		if err != nil {
			return workspaces, err
		}
		workspaces[i].edits = edits
	}
	return r.writeGrants(ctx, workspaces)
}

func (r request) writeGrants(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	workspaces, err := r.writeEdits(ctx, workspaces)
	if err != nil {
		return workspaces, err
	}
	if r.DryRun {
		return readTrust(ctx, workspaces)
	}
	for i, w := range workspaces {
		workspaces[i].Trust = cmp.Or(w.Trust, TrustAlready)
	}
	return workspaces, nil
}

// probeAndConfirmTrust reads the trust back after the probes, since a starting claude can overwrite it.
// Where it was lost, it is written and probed again.
func (r request) probeAndConfirmTrust(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	probed := r.probeAll(ctx, workspaces)
	for writes := 1; ctx.Err() == nil; writes++ {
		isLost, err := lacking(ctx, probed, func(w workspace) []trustfile.Edit { return w.edits.Config })
		if err != nil {
			return probed, err
		}
		var due []int
		var again []workspace
		for i, w := range probed {
			// A write that was lost can have come back since, from a parallel run.
			if isLost[i] || writes == 1 && w.wasDistrusted() {
				due = append(due, i)
				again = append(again, workspaces[i])
			}
		}
		if len(due) == 0 {
			break
		}
		if writes == maxTrustWrites {
			for _, i := range due {
				probed[i].Trust = TrustUntrusted
			}
			return probed, errTrustLost
		}

		r.Log.Debug().Int("workspaces", len(due)).Msg("the trust was overwritten; writing it again")
		again, err = r.writeGrants(ctx, again)
		if err != nil {
			return probed, err
		}
		for n, w := range r.probeAll(ctx, again) {
			probed[due[n]] = w
		}
	}
	return probed, nil
}
