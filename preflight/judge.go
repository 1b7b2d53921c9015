package preflight

import (
	"cmp"
	"context"

	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
)

var jobKinds, auditKinds = checks.Kinds, checks.Kinds

// judge fills in a workspace's rules and findings: from its proof, or else from its files alone.
func (r request) judge(ctx context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	input := checks.Input{Project: p, Version: claudecode.Version(w.ClaudeVersion), Config: w.Config, OnMachine: true}
	if w.proof == nil {
		input.Ledger = ledger.Assume(p)
	} else {
		input.Ledger = w.proof.ledger
		w.Mode = input.Mode().Name
	}
	return r.judgeWith(ctx, w, input)
}

func (r request) judgeWith(ctx context.Context, w workspace, input checks.Input) (workspace, error) {
	result := checks.Run(ctx, input)
	w.Rules = rulesOf(input.Ledger, result)
	_, tooManySkills := input.Skills()
	return r.withFindings(w, result.Findings...), cmp.Or(ledger.CheckLimits(input.Project), tooManySkills)
}

func rulesOf(accounts *ledger.Ledger, result checks.Result) (rules []Rule) {
	for _, account := range accounts.Accounts {
		for _, row := range account.Rows {
			rule := Rule{
				Rule: row.Text, List: string(row.List), Scope: string(account.Scope),
				File: account.Name, Line: account.Line(row.Node.Span.Start), Status: Unverified, Reason: row.Reason,
			}
			switch cause, isDead := result.Dead[row.Entry]; {
			case row.Fate == ledger.Skipped && isDead:
				rule.Status, rule.Reason = Dropped, cause.Reason
			case row.Fate.Lost():
				rule.Status = Dropped
			case isDead:
				rule.Status, rule.Reason = Dead, cause.Reason
			case row.Fate == ledger.Loaded:
				rule.Status = Active
			}
			rules = append(rules, rule)
		}
	}
	return rules
}
