package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

var fileNotLoaded = Check{
	ID:  "file-not-loaded",
	Doc: "The job starts where, or so that, Claude Code does not read the repository's settings",
	Run: func(p *Pass) {
		for _, account := range p.Accounts {
			// To switch off personal settings is ordinary.
			if account.Fate != ledger.NotRead || account.Reach == settings.Excluded && account.Scope != settings.Project {
				continue
			}
			f := finding.Finding{
				Severity: errorIf(p.loses(account.Contents)), Location: account.Whole(), Subject: account.Name,
				Message: "claude does not read this file",
				Fix: map[settings.Reach]string{
					settings.Above: "It reads .claude/settings.json in its start directory only. " +
						"Start the job in " + p.Root + ", or link the file into " + p.Dir + "/.claude.",
					settings.Inherited: "It reads the root's local settings only in a repository that the job's user owns. " +
						"Change the owner, or start the job in that directory.",
					settings.Excluded: "The job's flags switch project settings off. Add project to --setting-sources.",
				}[account.Reach],
			}
			if tally := account.Tally(); tally != "" {
				f.Message += " (" + tally + ")"
			}
			p.report(nil, f)
		}
	},
}
