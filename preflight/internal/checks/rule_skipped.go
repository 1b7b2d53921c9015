package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
	"claude-preflight/probe"
)

const ruleSkippedID = "rule-skipped"

var ruleSkipped = Check{
	ID:  ruleSkippedID,
	Doc: "Claude Code loads the file without one of its rules or hooks",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Loaded() {
			for _, row := range account.Rows {
				if row.State == ledger.Skipped || row.State == ledger.Removed {
					found = append(found, skippedRule(in, row))
				}
			}
			for _, complaint := range account.Complaints {
				found = append(found, skippedHook(account.File, complaint)...)
			}
		}
		return found
	},
}

func skippedRule(in *Input, row *ledger.Row) finding.Finding {
	explanation := policy.Defect{Why: sentence(row.Reason)}
	if row.State == ledger.Removed {
		explanation.Advice = "Narrow it, or start claude with another --permission-mode."
	}
	var alias finding.Name
	defect := in.Policy.Defect(row.Entry)
	if defect != nil && row.State == ledger.Skipped {
		explanation = *defect
		explanation.Certainty = policy.Certain // Claude has settled it.
		alias = finding.Name{ID: defect.Kind, Subject: row.Text}
	}
	f := ruleFinding(in, row, explanation)
	f.Message = "claude skips this " + string(row.List) + " entry"
	f.Alias = alias
	return f
}

func skippedHook(file *settings.File, complaint probe.Complaint) []finding.Finding {
	key, rest, _ := strings.Cut(complaint.Path, ".")
	event, _, _ := strings.Cut(rest, ".")
	node := ledger.Blamed(file, complaint.Path)
	if key != "hooks" || node == nil || !complaint.SkipsEntry {
		return nil
	}
	f := finding.Finding{
		Location: locate(file, node), Subject: complaint.Path,
		Message: "claude skips this hook entry", Why: sentence(complaint.Problem), Cure: "Correct it, or remove it.",
	}
	if node.Key == event {
		f.Alias = finding.Name{ID: unknownKeyID, Subject: event}
	}
	meant := spelling.LikelyMeant(event, claudecode.HookEvents)
	if meant != "" {
		event = meant
		f.Location = file.Locate(node.KeySpan)
		f.Replacement = jsontree.Quote(meant)
		f.Cure = "Use " + f.Replacement + "."
	}
	holdsGuard := event == "" && strings.Contains(sourceOf(file, node), settings.GuardEvent)
	f.Severity = errorIf(event == settings.GuardEvent || holdsGuard)
	return []finding.Finding{f}
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
