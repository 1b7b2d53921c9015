package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
)

var ineffectiveMode = Check{
	ID:  "ineffective-mode",
	Doc: "A default mode is one that a repository's settings cannot set",
	Find: func(in *Input) (findings []finding.Finding) {
		for _, account := range in.Loaded() {
			if !in.ignoresMode(account.File) {
				continue
			}
			node := account.At(modeKey)
			why := "A repository cannot switch this mode on."
			if node.Text == bypassMode {
				why = "Since Claude Code " + string(claudecode.RepositoryBypassIgnored) + ", a repository cannot switch this mode on."
			}
			findings = append(findings, finding.Finding{
				Severity: finding.Warning, Location: account.Locate(node.Span), Subject: node.Text,
				Message: "claude ignores this mode here", Why: why,
				Cure: "Pass --permission-mode " + node.Text + ", or set it in the user's settings.",
			})
		}
		return findings
	},
}
