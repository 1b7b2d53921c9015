package checks

import (
	"slices"
	"strings"
	"unicode"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

const (
	maxCutsTried = 64
	noSuchTool   = "matches no known tool"
)

var claudeWarning = Check{
	ID:  "claude-warning",
	Doc: "Claude Code printed another warning as it started",
	Run: func(p *Pass) {
		if p.Said == nil || len(p.Said.Warnings) == 0 {
			return
		}
		declared := map[string][]*ledger.Row{}
		for _, row := range p.rows() {
			for _, text := range slices.Compact([]string{row.Text, row.Key()}) {
				declared[flatten(text)] = append(declared[flatten(text)], row)
			}
		}
		seen := map[string]bool{}
		for _, line := range p.Said.Warnings {
			if seen[line] {
				continue
			}
			seen[line] = true
			f := finding.Finding{Severity: finding.Warning, Subject: line, Message: "claude warns at start", Fix: line}
			var about *jsontree.Node
			if row, rest := quotedRule(flatten(line), declared); row != nil {
				about, f.Subject, f.Location, f.Fix = row.Node, row.Text, row.Locate(), "It"+rest
				if strings.Contains(rest, noSuchTool) {
					p.markDead(row.Entry, "Claude knows no such tool.")
				}
			}
			p.report(about, f)
		}
	},
}

// flatten allows for releases that print a rule's control characters as spaces.
func flatten(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}

// quotedRule finds the entry that a warning starts by naming, and returns the rest of the warning.
func quotedRule(line string, declared map[string][]*ledger.Row) (*ledger.Row, string) {
	list, text := settings.Directory, line
	if rest, ok := strings.CutPrefix(line, "Permission "); ok {
		name, rest, _ := strings.Cut(rest, " rule ")
		if list, text = settings.List(name), strings.TrimPrefix(rest, `"`); strings.HasPrefix(rest, "(") {
			_, text, _ = strings.Cut(rest, "): ")
		}
	}
	for end, tried := 0, 0; end < len(text) && tried < maxCutsTried; end++ {
		if text[end] != ' ' {
			continue
		}
		tried++
		rows := declared[strings.TrimSuffix(text[:end], `"`)]
		if i := slices.IndexFunc(rows, func(row *ledger.Row) bool { return row.List == list }); i >= 0 {
			return rows[i], text[end:]
		}
	}
	return nil, ""
}

// warnsOf reports whether claude said that it does not know the rule's tool.
func (p *Pass) warnsOf(e *settings.Entry) bool {
	if p.warnedTools == nil {
		p.warnedTools = map[string]bool{}
		for _, line := range p.Said.Warnings {
			if _, quoted, ok := strings.Cut(line, ` rule "`); ok && strings.Contains(line, noSuchTool) {
				p.warnedTools[quoted[:max(strings.IndexAny(quoted, `("`), 0)]] = true
			}
		}
	}
	return p.warnedTools[e.Tool]
}
