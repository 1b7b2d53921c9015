package preflight

import (
	"cmp"
	"context"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/task"
)

// judgement is what the checks make of a workspace.
type judgement struct {
	mode     string
	rules    []Rule
	findings []finding.Finding
	err      error
}

// judge fills in a workspace's rules and findings: from its proof, or else from its files alone.
func (r request) judge(ctx context.Context, w workspace) (workspace, error) {
	judged := w.judgement(ctx)
	w.Mode = judged.mode
	w.Rules = judged.rules
	if w.proof != nil {
		judged.findings = checks.WithWarnings(judged.findings, w.proof.Warnings)
	}
	return r.withFindings(w, judged.findings...), judged.err
}

func (w workspace) judgement(ctx context.Context) judgement {
	if w.proof != nil && w.proof.judged != nil {
		return *w.proof.judged
	}
	input, err := w.checkInput(ctx)
	if err != nil {
		return judgement{err: err}
	}
	judged := judgement{rules: rulesOf(input), findings: checks.Run(checks.ForJob, input), err: pastLimits(input)}
	if w.proof != nil {
		judged.mode = input.Mode().Name
	}
	return judged
}

// judgeAhead runs the checks while claude starts, as if it will load every rule. The function that it returns
// waits for them. It gives their judgement if the real proof has that very ledger, and otherwise nil.
func judgeAhead(
	ctx context.Context, w workspace, p *project.Project, version func() (string, error),
) func(*ledger.Proof) *judgement {
	flawless := ledger.Flawless(p.Files)
	w.proof = &proof{Proof: ledger.Proof{Ledger: flawless}}
	wait := task.Start(func() (_ judgement, err error) {
		w.ClaudeVersion, err = version()
		return w.judgement(ctx), err
	})
	return func(proven *ledger.Proof) *judgement {
		judged, err := wait()
		if err != nil || proven == nil || !proven.Equal(flawless) {
			return nil
		}
		return &judged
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

// pastLimits fails if the checks did not get to see everything.
func pastLimits(input *checks.Input) error {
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
