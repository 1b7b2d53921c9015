package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/shell"
)

var trackedLocalSettings = Check{
	ID:  "tracked-local-settings",
	Doc: "A settings.local.json is committed, so its grants need trust and apply to everyone",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Loaded() {
			if !in.Tracked()[account.File] {
				continue
			}
			untrack := "git rm --cached " + shell.Quote(account.Name)
			found = append(found, finding.Finding{
				Severity: finding.Warning, Location: account.Whole(), Subject: account.Name,
				Message: "this personal file is committed, so its grants need trust and apply to everyone",
				Cure:    "Move what the team needs into settings.json, then run `" + untrack + "`.",
			})
		}
		return found
	},
}
