package preflight

import (
	"context"
	"maps"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/fix"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

// audit judges the repository from its files alone.
func (r request) audit(ctx context.Context) ([]workspace, error) {
	workspaces, missing, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	if r.Fix {
		workspaces = each(ctx, workspaces, r.repair)
	}
	workspaces = each(ctx, workspaces, r.compareLock, r.judgeRepository, r.auditTests)
	return append(r.noteUnusedWaivers(workspaces, auditKinds), missing...), nil
}

func (r request) judgeRepository(ctx context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	defer p.Prefetch()()
	return r.judgeWith(ctx, w, checks.Input{Project: p, Ledger: ledger.Assume(p), Config: w.Config})
}

func (r request) repair(ctx context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	w.project = lazyProject(ctx, w.job)
	result := checks.Run(ctx, checks.Input{Project: p, Ledger: ledger.Assume(p), Config: w.Config})
	maps.DeleteFunc(result.Repairs, func(e *settings.Entry, _ string) bool {
		return r.waives(finding.Finding{ID: result.Dead[e].ID, Subject: e.Text})
	})
	for _, file := range p.Files {
		edit := fix.Plan(file, result.Repairs)
		if edit.Count() == 0 {
			continue
		}
		diff, err := edit.Diff()
		if err == nil && !r.DryRun {
			err = edit.Apply()
		}
		if err != nil {
			return w, failWith(ExitFindings, err)
		}
		w.Changed = true
		w.Fixes = append(w.Fixes, Fixed{File: file.Name, Rules: edit.Count(), Diff: diff})
	}
	return w, nil
}
