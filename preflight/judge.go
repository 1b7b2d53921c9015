package preflight

import (
	"cmp"
	"context"
	"strings"

	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
)

// judge fills in a workspace's rules and findings: from its proof, or else from its files alone.
func (r request) judge(ctx context.Context, w workspace) (workspace, error) {
	input, err := w.checkInput(ctx)
	if err != nil {
		return w, err
	}
	if w.proof != nil {
		w.Mode = input.Mode().Name
	}
	w.Rules = rulesOf(input)
	return r.withFindings(w, checks.Run(checks.ForJob, input)...), pastLimits(input)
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
	return checks.JobInput(ctx, p, w.proof.ledger, version), nil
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
