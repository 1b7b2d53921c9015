package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
)

var managedOnlyKeys = strings.Fields(`allowManagedPermissionRulesOnly allowManagedHooksOnly allowManagedMcpServersOnly
	strictPluginOnlyCustomization disableSideloadFlags requiredMinimumVersion requiredMaximumVersion`)

var wrongScope = Check{
	ID:  "wrong-scope",
	Doc: "A key that only managed settings can set stands in another file",
	Run: func(p *Pass) {
		for _, account := range p.loaded() {
			for _, key := range managedOnlyKeys {
				if node := account.At(key); node != nil && account.Scope != settings.Managed {
					p.report(node, finding.Finding{
						Severity: finding.Warning, Location: account.Locate(node.KeySpan), Subject: key,
						Message: "claude ignores this key here",
						Fix:     "Only managed settings can set it. Move it to " + p.ManagedDir + "/managed-settings.json, or remove it.",
					})
				}
			}
		}
	},
}
