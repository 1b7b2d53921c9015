package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

var managedOverride = Check{
	ID:  "managed-override",
	Doc: "Managed policy drops the project's rules or hooks",
	Find: func(in *Input) []finding.Finding {
		var rules, hooks settings.Contents
		for _, account := range in.Loaded() {
			if account.Scope == settings.User || account.Scope == settings.Managed {
				continue
			}
			hooks.Hooks = append(hooks.Hooks, account.Hooks...)
			for _, row := range account.Rows {
				if row.State == ledger.Overridden {
					rules.Entries = append(rules.Entries, row.Entry)
				}
			}
		}
		return append(findOverride(in, claudecode.RulesOnlyKey, rules), findOverride(in, keyThatDropsHooks(in), hooks)...)
	},
}

// keyThatDropsHooks returns the managed setting that does, or "".
func keyThatDropsHooks(in *Input) string {
	namesHooks := func(item *jsontree.Node) bool { return item.Str() == "hooks" }
	for _, key := range claudecode.HookDroppingKeys {
		_, node := in.managedSetting(key)
		if node.Is(jsontree.True) || slices.ContainsFunc(node.Items(), namesHooks) {
			return key
		}
	}
	return ""
}

func findOverride(in *Input, key string, lost settings.Contents) []finding.Finding {
	file, node := in.managedSetting(key)
	if key == "" || node == nil || lost.Tally() == "" {
		return nil
	}
	return []finding.Finding{{
		Severity: finding.Error, Location: locate(file, node), Subject: key,
		Message: "managed policy drops the project's " + lost.Tally(),
		Cure:    "Move what it drops into the managed settings, or have " + key + " removed there.",
	}}
}
