package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/settings"
)

var wrongScope = Check{
	ID:  "wrong-scope",
	Doc: "A key stands in a file whose scope cannot set it",
	Find: func(in *Input) []finding.Finding {
		var findings []finding.Finding
		for _, account := range in.Loaded() {
			if account.Scope != settings.Managed {
				findings = append(findings, findKeys(account.File, claudecode.ManagedOnlyKeys,
					"Only managed settings can set it.", "Move it to "+in.ManagedDir+"/managed-settings.json, or remove it.")...)
			}
			if account.Scope.InRepository() {
				findings = append(findings, findKeys(account.File, claudecode.PersonalKeys,
					"A repository cannot set it.", "Move it to the user's settings.")...)
			}
		}
		return findings
	},
}

func findKeys(file *settings.File, keys []string, why, cure string) []finding.Finding {
	var findings []finding.Finding
	for _, key := range keys {
		node := file.At(key)
		if node == nil {
			continue
		}
		findings = append(findings, finding.Finding{
			Severity: finding.Warning, Location: file.Locate(node.KeySpan), Subject: key,
			Message: "claude ignores this key here", Why: why, Cure: cure,
		})
	}
	return findings
}
