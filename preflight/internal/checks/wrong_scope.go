package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
)

var managedOnlyKeys = strings.Fields(`allowManagedPermissionRulesOnly allowManagedHooksOnly strictPluginOnlyCustomization
	disableSideloadFlags requiredMinimumVersion requiredMaximumVersion`)

var wrongScope = Check{
	ID:  "wrong-scope",
	Doc: "A key stands in a file whose scope cannot set it",
	Run: func(p *Pass) {
		for _, account := range p.loaded() {
			ignored := func(key, fix string) {
				if node := account.At(key); node != nil {
					p.report(node, finding.Finding{
						Severity: finding.Warning, Location: account.Locate(node.KeySpan), Subject: key, Message: "claude ignores this key here", Fix: fix,
					})
				}
			}
			for _, key := range managedOnlyKeys {
				if account.Scope != settings.Managed {
					ignored(key, "Only managed settings can set it. Move it to "+p.ManagedDir+"/managed-settings.json, or remove it.")
				}
			}
			if account.Scope.InRepository() {
				ignored("autoMode", "A repository cannot set it. Move it to the user's settings.")
			}
		}
	},
}
