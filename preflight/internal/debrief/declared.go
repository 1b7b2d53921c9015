package debrief

import (
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// declared is what the project's settings say about the rules that we would suggest.
type declared struct {
	// file stands for .claude/settings.json, which need not exist.
	file                 *settings.File
	policy               *policy.Policy
	grants, restrictions *rule.Index[*settings.Entry]
	// patterns are the Bash restrictions with a wildcard inside, which an index does not match.
	patterns  []*settings.Entry
	extraDirs []string
	hasGuard  bool
}

const maxPatterns = 200

func declaredIn(p *project.Project) declared {
	d := declared{
		file:         &settings.File{Scope: settings.Project, Anchors: p.Anchors(settings.Project)},
		policy:       policy.New(ledger.Assume(nil), p.PolicyFacts()),
		grants:       rule.NewIndex[*settings.Entry](),
		restrictions: rule.NewIndex[*settings.Entry](),
		hasGuard:     len(guardsIn(p)) > 0,
	}
	for _, file := range p.Files {
		if file.Reach != settings.Read {
			continue
		}
		for _, entry := range file.Entries {
			switch {
			case entry.Restricts:
				d.restrictions.Add(entry.Placed, entry)
			case entry.List == settings.Allow:
				d.grants.Add(entry.Placed, entry)
			default:
				d.extraDirs = append(d.extraDirs, entry.DirectoryPath())
			}
			if entry.Restricts && entry.HasInnerWildcard() && len(d.patterns) < maxPatterns {
				d.patterns = append(d.patterns, entry)
			}
		}
	}
	return d
}

type guard struct {
	settings.Hook
	file *settings.File
}

func guardsIn(p *project.Project) []guard {
	var guards []guard
	for _, file := range p.Files {
		for _, hook := range file.Hooks {
			if file.Reach == settings.Read && hook.IsGuard() {
				guards = append(guards, guard{hook, file})
			}
		}
	}
	return guards
}

func (d declared) place(text string) rule.Placed {
	return rule.Placed{Rule: rule.Parse(text), At: d.file.Anchors}
}

func (d declared) allows(text string) bool { return d.grants.Covers(d.place(text)) }

// restriction returns a deny or ask rule that would win over one of these allow rules, or nil.
func (d declared) restriction(rules []string) *settings.Entry {
	for _, text := range rules {
		placed := d.place(text)
		covering := d.restrictions.Covering(placed)
		if placed.IsPath() {
			covering = append(covering, d.restrictions.Covering(d.place(placed.Tool))...)
		}
		for _, entry := range d.patterns {
			if placed.Fits(entry.Rule) {
				covering = append(covering, entry)
			}
		}
		if len(covering) > 0 {
			return covering[0]
		}
	}
	return nil
}

func (d declared) isDead(text string) bool { return d.policy.IsDead(d.file, settings.Allow, text) }
