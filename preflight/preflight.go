// Package preflight trusts Claude Code workspaces and proves, with the real claude, that their
// permissions are in effect. [Run] does all that the claude-preflight command does, short of printing.
package preflight

import (
	"context"
	"errors"

	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
)

const reportVersion = 1

// A command returns its workspaces, and the error that stopped it as a whole, if one did.
// Each is in the file of its name.
var commands = map[Command]func(request, context.Context) ([]workspace, error){
	CommandRun:     request.run,
	CommandCheck:   request.check,
	CommandTest:    request.test,
	CommandDebrief: request.debrief,
	CommandTrust:   request.trust,
	CommandUntrust: request.untrust,
	CommandAudit:   request.audit,
	CommandShow:    request.show,
	CommandLock:    request.lock,
}

// Run carries out a command. The report is complete on failure too, and the error, an [*Error],
// is nil exactly when the report is OK. Cancelling ctx ends any claude that was started.
func Run(ctx context.Context, options Options) (Report, error) {
	var workspaces []workspace
	var launch *Launch
	stop := task.Catch(func() error {
		command, isKnown := commands[options.Command]
		if !isKnown {
			return usageError("unknown command %q", options.Command)
		}
		r, err := newRequest(options)
		if err != nil {
			return err
		}
		workspaces, err = command(r, ctx)
		launch = r.launch(workspaces)
		return err
	})

	report, err := conclude(options, workspaces, stop)
	if report.OK {
		report.Launch = launch
	}
	return report, err
}

// conclude makes the report, and picks the exit code.
func conclude(options Options, workspaces []workspace, stop error) (Report, error) {
	report := Report{Version: reportVersion, Command: options.Command, DryRun: options.DryRun}
	errs := []error{stop}
	var findings error
	for i := range workspaces {
		w := &workspaces[i]
		if w.err != nil {
			w.Error = w.err.Error()
		}
		if failed, ok := errors.AsType[*probe.Error](w.err); ok {
			w.ClaudeOutput = failed.LastLines
		}
		if w.hasFailingFinding(options.Strict) {
			findings = failWith(ExitFindings, ErrFindings)
		}
		w.OK = stop == nil && w.passes(options.Strict)
		errs = append(errs, w.err)
		report.Changed = report.Changed || w.Changed
		report.Workspaces = append(report.Workspaces, &w.Workspace)
	}

	if err := gravest(errs...); err != nil {
		report.Error = err.Error()
	}
	if err := gravest(append(errs, findings)...); err != nil {
		report.ExitCode = withCode(err).Code
		return report, err
	}
	report.OK = true
	return report, nil
}
