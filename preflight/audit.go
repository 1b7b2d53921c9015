package preflight

import (
	"context"
	"fmt"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/fix"
	"claude-preflight/preflight/internal/project"
)

// audit judges the repository from its files alone.
func (r request) audit(ctx context.Context) ([]workspace, error) {
	if r.Recursive {
		r.Dirs = r.withConfiguredSubdirectories(ctx, r.Dirs)
	}
	workspaces, missing, err := r.resolveAllowingMissing(ctx)
	if err != nil {
		return nil, err
	}
	if r.Fix {
		workspaces = each(ctx, workspaces, r.repair)
	}
	workspaces = each(ctx, workspaces, r.compareLock, r.auditFiles, r.auditTests)
	if r.Recursive {
		workspaces = withoutRepeats(workspaces)
	}
	return append(r.noteUnusedWaivers(workspaces, auditKinds), missing...), nil
}

func (r request) auditFiles(ctx context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	waitForReads := p.Prefetch()
	defer waitForReads()
	input := checks.AuditInput(ctx, p)
	w.Rules = rulesOf(input)
	findings := softenPersonalFiles(p, checks.Run(checks.ForAudit, input))
	if r.Recursive {
		findings = softenNotLoaded(w, findings)
	}
	return r.withFindings(w, findings...), failIfPastLimits(input)
}

// softenPersonalFiles makes warnings of the errors in local settings that git does not track: they are in no commit.
func softenPersonalFiles(p *project.Project, findings []finding.Finding) []finding.Finding {
	isPersonal := map[string]bool{}
	for file, isTracked := range p.Tracked() {
		isPersonal[file.Name] = !isTracked
	}
	for i, f := range findings {
		if isPersonal[f.File] && f.Severity == finding.Error {
			findings[i].Severity = finding.Warning
		}
	}
	return findings
}

// repair rewrites the dead deny and ask rules that have a certain replacement.
func (r request) repair(ctx context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	repairs := checks.Repairs(checks.AuditInput(ctx, p), r.waives)
	w.project = lazyProject(ctx, w.job) // The later steps see the files as they are then.
	for _, file := range p.Files {
		count, diff, err := fix.Rewrite(file, repairs, r.DryRun)
		if err != nil {
			return w, failWith(ExitFindings, fmt.Errorf("cannot rewrite %s: %w", file.Name, err))
		}
		if count > 0 {
			w.Changed = true
			w.Fixes = append(w.Fixes, Fixed{File: file.Name, Rules: count, Diff: diff})
		}
	}
	return w, nil
}
