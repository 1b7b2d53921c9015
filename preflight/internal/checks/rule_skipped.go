package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

var ruleSkipped = Check{
	ID:  "rule-skipped",
	Doc: "Claude Code loads the file without one of its rules or hooks",
	Run: func(p *Pass) {
		for _, row := range p.rows() {
			if row.Fate != ledger.Skipped && row.Fate != ledger.Removed {
				continue
			}
			why := defect{why: sentence(row.Reason) + " Correct it, or remove it."}
			if d := p.defects[row.Entry]; d != nil && row.Fate == ledger.Skipped {
				why = defect{why: d.why, replacements: d.replacements}
			}
			p.reportRule(row, &why, "claude skips this "+string(row.List)+" entry")
		}
		for _, account := range p.loaded() {
			p.reportSkippedHooks(account)
		}
	},
}

func (p *Pass) reportSkippedHooks(account *ledger.Account) {
	for _, complaint := range account.Complaints {
		path := strings.Split(complaint.Path, ".")
		node := ledger.Blamed(account.File, complaint)
		if path[0] != "hooks" || node == nil || !ledger.LeavesOut(complaint) {
			continue
		}
		reason, _, _ := strings.Cut(complaint.Message, " Valid events:")
		f := finding.Finding{
			Severity: finding.Warning, Location: locate(account.File, node), Subject: complaint.Path,
			Message: "claude skips this hook entry", Fix: sentence(reason),
		}
		event := strings.Join(path[1:min(len(path), 2)], "")
		if meant := likelyMeant(event, claudecode.HookEvents.All()); meant != "" {
			event, f.Location, f.Replacement = meant, account.Locate(node.KeySpan), `"`+meant+`"`
			f.Fix += " Use " + f.Replacement + "."
		}
		isGuard := strings.Contains(account.Text[node.Span.Start:node.Span.End], settings.GuardEvent)
		if event == settings.GuardEvent || event == "" && isGuard {
			f.Severity = finding.Error
		}
		p.report(node, f)
	}
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
