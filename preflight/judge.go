package preflight

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/fix"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// judge fills in a workspace's rules and findings: from its proof, or else from its files alone.
func (r *run) judge(ctx context.Context, w *workspace) error {
	p, err := w.project()
	if err != nil {
		return err
	}
	accounts, result := r.check(ctx, w, p)
	w.Findings = append(r.waive(result.Findings), w.drift...)
	checks.Sort(w.Findings)
	w.Rules = rulesOf(accounts, result)
	if w.Verified = w.proof != nil; w.Verified {
		w.IgnoredLines = w.proof.Said.Ignored
	}
	if r.is(CommandShow) {
		w.Brings = grantsOf(p)
	}
	_, tooManySkills := p.Skills()
	return cmp.Or(ledger.CheckLimits(p), tooManySkills)
}

func (r *run) check(ctx context.Context, w *workspace, p *project.Project) (*ledger.Ledger, checks.Result) {
	accounts := w.proof
	if accounts == nil {
		accounts = ledger.Assume(p)
	}
	return accounts, checks.Run(ctx, checks.Input{
		Project: p, Ledger: accounts, Version: claudecode.Version(w.ClaudeVersion), Config: w.Config, OnMachine: !r.is(CommandAudit),
	})
}

func (r *run) audit(ctx context.Context, w *workspace) error {
	if r.Fix {
		if err := r.repair(ctx, w); err != nil {
			return err
		}
	}
	p, err := w.project()
	if err != nil {
		return err
	}
	defer p.Prefetch()()
	return cmp.Or(r.compareLock(ctx, w), r.judge(ctx, w))
}

// repair works on a reading of its own, so that the audit that follows sees the repaired files.
func (r *run) repair(ctx context.Context, w *workspace) error {
	p, err := r.load(ctx, w)
	if err != nil {
		return err
	}
	_, result := r.check(ctx, w, p)
	maps.DeleteFunc(result.Repairs, func(e *settings.Entry, _ string) bool { return r.waives(result.Dead[e].ID, e.Text) })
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
			return failWith(ExitFindings, err)
		}
		w.Changed, w.Fixes = true, append(w.Fixes, Fixed{File: file.Name, Rules: edit.Count(), Diff: diff})
	}
	return nil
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

func grantsOf(p *project.Project) (grants []Grant) {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f *settings.File) bool { return !f.Scope.InRepository() || f.Reach == settings.Above })
	needsTrust := map[*source.File]bool{}
	for _, file := range files {
		needsTrust[file.File] = inventory.NeedsTrust(p, file)
	}
	items, _ := inventory.Take(p, files) // The caller reports too many skills.
	for _, item := range items {
		if item.Effect&inventory.Grants != 0 && item.Kind != inventory.Script || item.Kind == inventory.Mode {
			isHeld := item.Kind == string(settings.Allow) || item.Kind == string(settings.Directory)
			grants = append(grants, Grant{item.Kind, item.Name, item.Shown, item.File.Name, isHeld && needsTrust[item.File]})
		}
	}
	return grants
}
