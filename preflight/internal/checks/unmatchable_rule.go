package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/settings"
)

const unmatchableID = "unmatchable-rule"

var unmatchableRule = Check{
	ID:  unmatchableID,
	Doc: "A rule is written so that no call can match it",
	Find: func(in *Input) []finding.Finding {
		return append(findDefects(in, policy.Unmatchable), findUnknownTools(in)...)
	},
}

// findUnknownTools speaks only where no claude was asked, since claude knows its tools better.
func findUnknownTools(in *Input) []finding.Finding {
	if in.Said != nil {
		return nil
	}
	var findings []finding.Finding
	for _, row := range in.Rows() {
		isKnown := claudecode.IsTool(row.Tool) || strings.ContainsAny(row.Tool, "_*")
		if isKnown || row.List == settings.Directory || in.Policy.Defect(row.Entry) != nil {
			continue
		}
		findings = append(findings, finding.Finding{
			Severity: finding.Note, Location: row.Locate(), Subject: row.Text,
			Message: "this tool is not one that we know", Why: "If it is not new in Claude Code, the rule matches nothing.",
			Alias: finding.Name{ID: claudeWarningID, Subject: row.Text},
		})
	}
	return findings
}
