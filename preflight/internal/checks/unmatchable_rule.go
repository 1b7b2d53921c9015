package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/settings"
)

var unmatchableRule = Check{
	ID:  policy.Unmatchable,
	Doc: "A rule is written so that no call can match it",
	Find: func(in *Input) []finding.Finding {
		return append(findDefects(in, policy.Unmatchable), findUnknownTools(in)...)
	},
}

// findUnknownTools speaks only where no claude was asked, since claude knows its tools better.
func findUnknownTools(in *Input) (found []finding.Finding) {
	if in.Said != nil {
		return nil
	}
	for _, row := range in.Rows() {
		isKnown := claudecode.IsTool(row.Tool) || strings.ContainsAny(row.Tool, "_*")
		if isKnown || row.List == settings.Directory || in.Policy.Defect(row.Entry) != nil {
			continue
		}
		found = append(found, finding.Finding{
			Severity: finding.Note, Location: row.Locate(), Subject: row.Text,
			Message: "this tool is not one that we know", Why: "If it is not new in Claude Code, the rule matches nothing.",
			Alias: finding.Name{ID: policy.Disowned, Subject: row.Text},
		})
	}
	return found
}
