package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/settings"
)

var wrongScope = Check{
	ID:  "wrong-scope",
	Doc: "A key stands in a file whose scope cannot set it",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Loaded() {
			if account.Scope != settings.Managed {
				found = append(found, findKeys(account.File, claudecode.ManagedOnlyKeys,
					"Only managed settings can set it.", "Move it to "+in.ManagedDir+"/managed-settings.json, or remove it.")...)
			}
			if account.Scope.InRepository() {
				found = append(found, findKeys(account.File, claudecode.PersonalKeys,
					"A repository cannot set it.", "Move it to the user's settings.")...)
			}
		}
		return found
	},
}

func findKeys(file *settings.File, keys []string, why, cure string) (found []finding.Finding) {
	for _, key := range keys {
		node := file.At(key)
		if node == nil {
			continue
		}
		found = append(found, finding.Finding{
			Severity: finding.Warning, Location: file.Locate(node.KeySpan), Subject: key,
			Message: "claude ignores this key here", Why: why, Cure: cure,
		})
	}
	return found
}
