package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/policy"
)

var claudeWarning = Check{
	ID:  policy.Disowned,
	Doc: "Claude Code printed another warning as it started",
	Find: func(in *Input) (found []finding.Finding) {
		for _, line := range in.Warnings {
			f := finding.Finding{Severity: finding.Warning, Message: "claude warns at start"}
			if line.Row == nil {
				f.Subject = line.Text
				f.Cure = line.Text
			} else {
				f.Subject = line.Row.Text
				f.Location = line.Row.Locate()
				f.Cure = "It " + line.Remark.Says
				f.Alias = finding.Name{ID: policy.Unmatchable, Subject: line.Row.Text}
			}
			found = append(found, f)
		}
		return found
	},
}
