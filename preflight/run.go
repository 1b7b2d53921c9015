// Package preflight trusts Claude Code workspaces and proves, with the real claude, that their
// permissions are in effect. [Run] does all that the claude-preflight command does, short of printing.
package preflight

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
)

const reportVersion = 1

// Run carries out a command. The report is complete on failure too, and the error, an [*Error],
// is nil exactly when the report is OK. Cancelling ctx ends any claude that was started.
func Run(ctx context.Context, options Options) (Report, error) {
	r := &run{Options: options}
	if r.Log == nil {
		r.Log = new(zerolog.Nop())
	}
	return r.conclude(task.Catch(func() error { return r.steps(ctx) }))
}

type run struct {
	Options
	flags      probe.Flags
	waivers    []waiver
	homeDir    string
	workspaces []*workspace
}

// steps returns what stopped the whole run. What concerns one workspace is kept there.
func (r *run) steps(ctx context.Context) error {
	if err := r.resolve(ctx); err != nil {
		return err
	}
	if r.is(CommandLock) {
		return r.each(r.writeLock)
	}
	if r.usesConfig() {
		if err := r.admit(ctx); err != nil {
			return err
		}
	}
	if r.is(CommandAudit) {
		return r.each(func(w *workspace) error { return r.audit(ctx, w) })
	}
	if r.is(CommandRun, CommandTrust, CommandUntrust) {
		if err := r.setTrust(ctx, r.workspaces); err != nil {
			return err
		}
	}
	switch {
	case r.startsClaude():
		return r.verify(ctx)
	case r.is(CommandRun):
		return r.each(func(w *workspace) error { return r.judge(ctx, w) })
	}
	return nil
}

func (r *run) conclude(stopped error) (Report, error) {
	report := Report{Version: reportVersion, Command: r.Command, DryRun: r.DryRun}
	errs := []error{stopped}
	var findings error
	for _, w := range r.workspaces {
		if w.err != nil {
			w.Error = w.err.Error()
		}
		if failed, ok := errors.AsType[*probe.Error](w.err); ok {
			w.ClaudeOutput = failed.LastLines
		}
		if r.fails(w.Findings) {
			findings = failWith(ExitFindings, ErrFindings)
		}
		w.OK = stopped == nil && w.err == nil && !r.fails(w.Findings)
		errs = append(errs, w.err)
		report.Changed = report.Changed || w.Changed
		report.Workspaces = append(report.Workspaces, &w.Workspace)
	}
	if worst := gravest(errs...); worst != nil {
		report.Error = worst.Error()
	}
	if worst := gravest(append(errs, findings)...); worst != nil {
		report.ExitCode = worst.Code
		return report, worst
	}
	report.OK = true
	return report, nil
}

func (r *run) fails(findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Fails(r.Strict) })
}
