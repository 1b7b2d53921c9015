package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
)

// ClaudeWarning is the kind of finding that [WithWarnings] adds.
var ClaudeWarning = finding.Kind{ID: policy.Disowned, Doc: "Claude Code printed another warning as it started"}

// WithWarnings adds to the checks' findings those of claude's warnings that they do not explain.
func WithWarnings(findings []finding.Finding, warnings []ledger.Line) []finding.Finding {
	if len(warnings) == 0 {
		return findings
	}
	findings = slices.Clone(findings)
	for _, line := range warnings {
		f := finding.Finding{ID: ClaudeWarning.ID, Severity: finding.Warning, Message: "claude warns at start"}
		if line.Row == nil {
			f.Subject = line.Text
			f.Cure = line.Text
		} else {
			f.Subject = line.Row.Text
			f.Location = line.Row.Locate()
			f.Cure = "It " + line.Remark.Says
			f.Alias = finding.Name{ID: policy.Unmatchable, Subject: line.Row.Text}
		}
		findings = append(findings, f)
	}
	Sort(findings)
	return withoutDoubles(findings)
}
