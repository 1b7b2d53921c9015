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
	Run: func(p *Pass) {
		var rules, hooks settings.Contents
		for _, account := range p.loaded() {
			if account.Scope == settings.User || account.Scope == settings.Managed {
				continue
			}
			hooks.Hooks = append(hooks.Hooks, account.Hooks...)
			for _, row := range account.Rows {
				if row.Fate == ledger.Overridden {
					rules.Entries = append(rules.Entries, row.Entry)
				}
			}
		}
		p.reportOverride(claudecode.RulesOnlyKey, rules)
		namesHooks := func(item *jsontree.Node) bool { return item.Str() == "hooks" }
		for _, key := range []string{"allowManagedHooksOnly", "disableAllHooks", "strictPluginOnlyCustomization"} {
			if _, node := p.policy(key); node.Is(jsontree.True) || slices.ContainsFunc(node.Items(), namesHooks) {
				p.reportOverride(key, hooks)
				break
			}
		}
	},
}

func (p *Pass) policy(key string) (*settings.File, *jsontree.Node) {
	return p.Strongest(key, func(f *settings.File) bool { return f.Scope == settings.Managed && p.Loads(f) })
}

func (p *Pass) reportOverride(key string, lost settings.Contents) {
	if file, node := p.policy(key); node != nil && lost.Tally() != "" {
		p.report(node, finding.Finding{
			Severity: finding.Error, Location: locate(file, node), Subject: key,
			Message: "managed policy drops the project's " + lost.Tally(),
			Fix:     "Move what it drops into the managed settings, or have " + key + " removed there.",
		})
	}
}
