package preflight

import (
	"cmp"
	"context"
	"strings"
	"time"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/task"
)

// checkResults are what the checks make of a workspace.
type checkResults struct {
	mode     string
	rules    []Rule
	findings []finding.Finding
	err      error
}

// runChecks fills in a workspace's rules and findings: from its proof, or else from its files alone.
func (r request) runChecks(ctx context.Context, w workspace) (workspace, error) {
	checked := w.checkResults(ctx)
	w.Mode = checked.mode
	w.Rules = checked.rules
	if w.proof != nil {
		checked.findings = checks.WithWarnings(checked.findings, w.proof.Warnings)
	}
	return r.withFindings(w, checked.findings...), checked.err
}

func (w workspace) checkResults(ctx context.Context) checkResults {
	if w.proof != nil && w.proof.checked != nil {
		return *w.proof.checked
	}
	input, err := w.checkInput(ctx)
	if err != nil {
		return checkResults{err: err}
	}
	checked := checkResults{rules: rulesOf(input), findings: checks.Run(checks.ForJob, input)}
	checked.err = failIfPastLimits(input)
	if w.proof != nil {
		checked.mode = input.Mode().Name
	}
	return checked
}

// headStart lets claude get a core before the checks take one.
const headStart = 2 * time.Millisecond

// checkAhead runs the checks while claude starts, as if it will load every rule. The function that it returns
// waits for them. It gives their results if the real proof has that very ledger, and otherwise nil.
func checkAhead(
	ctx context.Context, w workspace, p *project.Project, version func() (string, error),
) func(*ledger.Proof) *checkResults {
	flawless := ledger.Flawless(p.Files)
	w.proof = &proof{Proof: ledger.Proof{Ledger: flawless}}
	wait := task.Start(func() (_ checkResults, err error) {
		time.Sleep(headStart)
		w.ClaudeVersion, err = version()
		return w.checkResults(ctx), err
	})
	return func(proven *ledger.Proof) *checkResults {
		checked, err := wait()
		if err != nil || proven == nil || !proven.Equal(flawless) {
			return nil
		}
		return &checked
	}
}

func (w workspace) checkInput(ctx context.Context) (*checks.Input, error) {
	p, err := w.project()
	if err != nil {
		return nil, err
	}
	version := claudecode.Version(w.ClaudeVersion)
	if w.proof == nil {
		return checks.JobInput(ctx, p, ledger.Assume(p.Files), version), nil
	}
	return checks.JobInput(ctx, p, w.proof.Ledger, version), nil
}

// failIfPastLimits fails if the checks did not get to see everything.
func failIfPastLimits(input *checks.Input) error {
	_, skillsErr := input.Skills()
	return cmp.Or(ledger.CheckLimits(input.Files), skillsErr)
}

func rulesOf(input *checks.Input) []Rule {
	var rules []Rule
	for _, account := range input.Accounts {
		for _, row := range account.Rows {
			rule := Rule{
				Rule: row.Text, List: string(row.List), Scope: string(account.Scope),
				File: account.Name, Line: account.Line(row.Node.Span.Start), Status: Unverified, Reason: row.Reason,
			}
			if account.Path == "" {
				rule.Line = 0 // A flag's value has no lines.
			}
			defect := input.Policy.Defect(row.Entry)
			switch {
			case row.State.Lost():
				rule.Status = Dropped
			case defect.IsDead():
				rule.Status = Dead
			case row.State == ledger.Loaded:
				rule.Status = Active
			}
			// A defect says more than that claude skipped the rule.
			if defect.IsDead() && (rule.Status == Dead || row.State == ledger.Skipped) {
				rule.Reason = strings.TrimSuffix(defect.Why, ".")
			}
			rules = append(rules, rule)
		}
	}
	return rules
}
