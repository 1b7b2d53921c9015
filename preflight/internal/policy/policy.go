// Package policy says which rules do nothing, and which other rules cover for them.
// The checks, the rules table, audit --fix and the lock all take that from here. It reads no file and starts nothing.
package policy

import (
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// Facts is all that a rule's meaning depends on, besides the other rules.
type Facts struct {
	// Version is empty if no claude was asked. The newest release is assumed then.
	Version claudecode.Version
	// Dir is where the job starts, and Root the top of its checkout.
	Dir, Root string
	// Bypass is true in the mode that skips the permission prompts.
	Bypass bool
	// Exists and IsDir look at a path.
	Exists, IsDir func(path string) bool
	// IsCommitted reports whether everyone who clones the repository gets the file.
	IsCommitted func(*settings.File) bool
}

// Policy is the declared rules, judged.
type Policy struct {
	Facts
	ledger  *ledger.Ledger
	defects map[*settings.Entry]*Defect
	// unknownTools has the names of which claude warned.
	unknownTools map[string]bool
	// restrictions and grants have the rules that load, as far as we know, and can match.
	restrictions, grants *rule.Index[*settings.Entry]
	// directories has the additional directories that load.
	directories map[string]bool
	// hooks has the files that declare each hook.
	hooks map[string][]*settings.File
}

// New judges every rule of the files that load.
func New(l *ledger.Ledger, facts Facts) *Policy {
	p := &Policy{
		Facts: facts, ledger: l, defects: map[*settings.Entry]*Defect{}, unknownTools: map[string]bool{},
		restrictions: rule.NewIndex[*settings.Entry](), grants: rule.NewIndex[*settings.Entry](),
		directories: map[string]bool{}, hooks: map[string][]*settings.File{},
	}
	rows := l.Rows()
	for _, row := range rows {
		if row.UnknownTool {
			p.unknownTools[row.Tool] = true
		}
		if row.List == settings.Directory && !row.State.Lost() {
			p.directories[row.DirectoryPath()] = true
		}
	}

	// Each step needs the rules that the one before it left alive.
	p.findDefects(rows, p.ownDefect)
	p.index(rows, p.grants, settings.Allow)
	p.findDefects(rows, p.splitCompound)
	p.index(rows, p.restrictions, settings.Deny)
	p.index(rows, p.restrictions, settings.Ask)
	p.findDefects(rows, p.shadowed)

	for _, account := range l.Loaded() {
		for _, hook := range account.Hooks {
			key := hook.Key()
			p.hooks[key] = append(p.hooks[key], account.File)
		}
	}
	return p
}

func (p *Policy) findDefects(rows []*ledger.Row, find func(*ledger.Row) *Defect) {
	for _, row := range rows {
		if p.defects[row.Entry].IsDead() {
			continue
		}
		defect := find(row)
		if defect != nil {
			p.defects[row.Entry] = defect
		}
	}
}

func (p *Policy) index(rows []*ledger.Row, index *rule.Index[*settings.Entry], list settings.List) {
	for _, row := range rows {
		if row.List == list && p.IsLive(row) {
			index.Add(row.Placed, row.Entry)
		}
	}
}

// Defect returns what is wrong with an entry, or nil.
func (p *Policy) Defect(e *settings.Entry) *Defect { return p.defects[e] }

// IsLive reports whether the entry loads, as far as we know, and can match.
func (p *Policy) IsLive(row *ledger.Row) bool {
	return !row.State.Lost() && !p.defects[row.Entry].IsDead()
}

// IsDead reports whether a rule, were it in this file, would certainly do nothing on any release,
// whatever other rules there are.
func (p *Policy) IsDead(file *settings.File, list settings.List, text string) bool {
	defect := p.textDefect(NewEntry(file, list, text))
	return defect != nil && defect.Certainty == Certain
}

// NewEntry returns a rule as if it stood in a list of the file.
func NewEntry(file *settings.File, list settings.List, text string) *settings.Entry {
	return &settings.Entry{
		Placed: rule.Placed{Rule: rule.Parse(text), At: file.Anchors, Restricts: list.Restricts()},
		List:   list, File: file, Node: &jsontree.Node{Kind: jsontree.String, Text: text},
	}
}

// rewritten returns the entry with another text.
func rewritten(e *settings.Entry, text string) *settings.Entry {
	entry := NewEntry(e.File, e.List, text)
	entry.At = e.At
	return entry
}
