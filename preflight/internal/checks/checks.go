// Package checks turns a project and its ledger into findings. Each check is one file.
package checks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// Check is a finding id and the function that finds it.
type Check struct {
	ID, Doc string
	// Judge, if set, says why one rule cannot match, whatever other rules there are.
	Judge func(*Pass, *settings.Entry) *defect
	Run   func(*Pass)
	// Find returns the check's findings. Their ID is filled in for it.
	Find func(*Input) []finding.Finding
}

// All lists the checks. Of several findings about one value, the first in this order is kept.
var All = slices.Concat(settingsChecks, jobChecks, extensionChecks)

var settingsChecks = []Check{
	ignoredSettings,
	fileDiscarded,
	fileNotLoaded,
	unreadableFile,
	managedOverride,
	missingDirectory,
	ruleSkipped,
	unknownKey,
	duplicateKey,
	unconsultedPathRule,
	unmatchableRule,
	misanchoredPath,
	protectedPath,
	shadowedAllow,
	widenedAllow,
	claudeWarning,
	unknownTool,
	trackedLocalSettings,
	wrongScope,
	settingsUnguarded,
	skillFrontmatter,
	skillBroadGrant,
	skillNotAFence,
	proseOnlyRule,
}

// Input is what the checks look at.
type Input struct {
	*project.Project
	*ledger.Ledger
	Version claudecode.Version
	// Config is the path of claude's config file.
	Config string
	// OnMachine is false for an audit, which judges the files and not the machine that it runs on.
	OnMachine bool
	// IsGitIgnored reports whether git ignores a file, named from the checkout's root.
	IsGitIgnored func(name string) bool
}

// Result is what the checks found.
type Result struct {
	Findings []finding.Finding
	// Dead has the entries that do nothing even if they load.
	Dead map[*settings.Entry]Cause
	// Repairs are the certain replacements for dead deny and ask rules, as source text.
	Repairs map[*settings.Entry]string
}

// Cause is the check that found an entry dead, and its reason in one sentence.
type Cause struct{ ID, Reason string }

// Pass is one run of all checks.
type Pass struct {
	Input
	Result
	liveRules
	ctx     context.Context
	current string
	judges  []Check
	defects map[*settings.Entry]*defect
	// reported has the index of the finding about each value.
	reported    map[*jsontree.Node]int
	warnedTools map[string]bool
	gitLookups  int
}

// Run runs all checks.
func Run(ctx context.Context, input Input) Result {
	input.IsGitIgnored = gitIgnoreLookup(ctx, input.Project)
	p := &Pass{Input: input, ctx: ctx, reported: map[*jsontree.Node]int{}}
	p.Dead, p.Repairs = map[*settings.Entry]Cause{}, map[*settings.Entry]string{}
	p.judges = slices.DeleteFunc(slices.Clone(All), func(check Check) bool { return check.Judge == nil })
	p.judgeRules()
	p.indexLiveRules()
	for _, check := range All {
		if p.current = check.ID; check.Judge != nil {
			p.reportDefects()
		} else if check.Run != nil {
			check.Run(p)
		} else {
			for _, f := range check.Find(&p.Input) {
				p.report(nil, f)
			}
		}
	}
	Sort(p.Findings)
	return p.Result
}

// Sort puts errors first, and then goes by place.
func Sort(findings []finding.Finding) {
	rank := map[finding.Severity]int{finding.Warning: 1, finding.Note: 2}
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		if a.Severity != b.Severity {
			return cmp.Compare(rank[a.Severity], rank[b.Severity])
		}
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// report adds a finding about a value, unless there is one. The value may be nil.
// A file that is discarded over a misplaced key takes the cure for that key.
func (p *Pass) report(about *jsontree.Node, f finding.Finding) {
	f.ID = p.current
	if earlier, ok := p.reported[about]; ok {
		if kept := &p.Findings[earlier]; kept.ID == fileDiscardedID && f.ID == unknownKeyID {
			kept.Fix = f.Fix
		}
		return
	}
	if about != nil {
		p.reported[about] = len(p.Findings)
	}
	p.Findings = append(p.Findings, f)
}

// markDead keeps the first cause, and the first sentence of why.
func (p *Pass) markDead(entry *settings.Entry, why string) {
	if _, known := p.Dead[entry]; !known {
		reason, _, _ := strings.Cut(why, ". ")
		p.Dead[entry] = Cause{p.current, strings.TrimSuffix(reason, ".")}
	}
}

// loaded returns the accounts of the files that are not known to be lost.
func (p *Pass) loaded() []*ledger.Account {
	return slices.DeleteFunc(slices.Clone(p.Accounts), func(a *ledger.Account) bool { return a.Fate.Lost() })
}

// rows returns the rows of those files.
func (p *Pass) rows() (rows []*ledger.Row) {
	for _, account := range p.loaded() {
		rows = append(rows, account.Rows...)
	}
	return rows
}

func errorIf(lost bool) finding.Severity {
	if lost {
		return finding.Error
	}
	return finding.Warning
}

// locate marks a member's key and value, or a value that has no key.
func locate(file *settings.File, node *jsontree.Node) finding.Location {
	if node.KeySpan == (source.Span{}) {
		return file.Locate(node.Span)
	}
	return file.Locate(source.Span{Start: node.KeySpan.Start, End: node.Span.End})
}

// Kinds lists the checks' ids.
func Kinds() []finding.Kind {
	var kinds []finding.Kind
	for _, check := range All {
		kinds = append(kinds, finding.Kind{ID: check.ID, Doc: check.Doc})
	}
	return kinds
}
