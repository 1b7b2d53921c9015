package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/shell"
)

var trackedLocalSettings = Check{
	ID:  "tracked-local-settings",
	Doc: "A settings.local.json is committed, so its grants need trust and apply to everyone",
	Run: func(p *Pass) {
		for _, account := range p.loaded() {
			if p.Tracked()[account.File] {
				p.report(nil, finding.Finding{
					Severity: finding.Warning, Location: account.Whole(), Subject: account.Name,
					Message: "this personal file is committed, so its grants need trust and apply to everyone",
					Fix:     "Move what the team needs into settings.json, then run `git rm --cached " + shell.Quote(account.Name) + "`.",
				})
			}
		}
	},
}
