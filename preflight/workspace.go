package preflight

import (
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/debrief"
	"claude-preflight/preflight/internal/dialog"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/task"
)

// workspace is one directory, and the report on it so far. It is a value: a step returns a changed copy.
type workspace struct {
	Workspace
	job job.Job
	// project reads the configuration on first use.
	project func() (*project.Project, error)
	// edits is what the command writes for it.
	edits dialog.Edits
	// proof is nil unless claude was probed and understood.
	proof *proof
	// deniedCalls are those that count against --max-denials.
	deniedCalls []debrief.CallID
	// err is the gravest failure of a step.
	err error
}

// step does one thing for one workspace.
type step func(context.Context, workspace) (workspace, error)

// each takes every workspace through the steps in order, as many workspaces at once as there are cores.
// A failure is kept in its workspace. The later steps still run, so that the report is as full as it can be.
func each(ctx context.Context, workspaces []workspace, steps ...step) []workspace {
	// Every failure, even a panic, is in its workspace.
	done, _ := task.Map(workspaces, func(w workspace) (workspace, error) {
		for _, next := range steps {
			w = w.after(ctx, next)
		}
		return w, nil
	})
	return done
}

// eachPassing is like each, but a workspace takes a step only if nothing has failed it so far.
func (r request) eachPassing(ctx context.Context, workspaces []workspace, steps ...step) []workspace {
	return each(ctx, workspaces, func(ctx context.Context, w workspace) (workspace, error) {
		for _, next := range steps {
			if w.passes(r.Strict) {
				w = w.after(ctx, next)
			}
		}
		return w, nil
	})
}

func (w workspace) after(ctx context.Context, next step) workspace {
	earlier := w.err
	err := task.Catch(func() (err error) {
		w, err = next(ctx, w)
		return err
	})
	w.err = gravest(earlier, w.err, err)
	return w
}

func (w workspace) passes(strict bool) bool { return w.err == nil && !w.hasFailingFinding(strict) }

func (w workspace) hasFailingFinding(strict bool) bool {
	return slices.ContainsFunc(w.Findings, func(f finding.Finding) bool { return f.Fails(strict) })
}

// withFindings adds findings to the report, and marks those that are waived.
func (r request) withFindings(w workspace, findings ...finding.Finding) workspace {
	earlier := len(w.Findings)
	w.Findings = slices.Concat(w.Findings, conceal(w, findings))
	for i, f := range w.Findings[earlier:] {
		w.Findings[earlier+i].Fix = strings.TrimSpace(f.Why + " " + f.Cure)
		w.Findings[earlier+i].Waived = r.waives(f)
	}
	checks.Sort(w.Findings)
	return w
}

// failureOf returns the gravest failure of any workspace, or nil.
func failureOf(workspaces []workspace) error {
	var errs []error
	for _, w := range workspaces {
		errs = append(errs, w.err)
	}
	return gravest(errs...)
}
