package checks

import "claude-preflight/preflight/finding"

const claudeWarningID = "claude-warning"

var claudeWarning = Check{
	ID:  claudeWarningID,
	Doc: "Claude Code printed another warning as it started",
	Find: func(in *Input) []finding.Finding {
		var findings []finding.Finding
		for _, line := range in.Warnings {
			f := finding.Finding{Severity: finding.Warning, Message: "claude warns at start"}
			if line.Row == nil {
				f.Subject = line.Text
				f.Cure = line.Text
			} else {
				f.Subject = line.Row.Text
				f.Location = line.Row.Locate()
				f.Cure = "It " + line.Remark.Says
				f.Alias = finding.Name{ID: unmatchableID, Subject: line.Row.Text}
			}
			findings = append(findings, f)
		}
		return findings
	},
}
