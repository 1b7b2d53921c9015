package checks

import (
	"fmt"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/probe"
)

var ignoredSettings = Check{
	ID:  "ignored-settings",
	Doc: "Claude Code drops grants, as it does in a workspace that is not trusted",
	Run: func(p *Pass) {
		if p.Said == nil {
			return
		}
		held := slices.DeleteFunc(p.rows(), func(row *ledger.Row) bool { return row.Fate != ledger.Untrusted })
		cure := "Run `claude-preflight " + shell.Quote(p.Dir) + "` to trust it."
		for _, line := range p.Said.Ignored {
			f := finding.Finding{Severity: finding.Error, Subject: line, Message: line, Fix: "Correct or remove what claude names."}
			if distrust, ok := probe.ParseDistrust(line); ok {
				f.Subject, f.Fix = distrust.What, "The workspace is not trusted. "+cure
				f.Message = "claude ignores " + distrust.What
				if distrust.Key != "" && (!slices.Contains(p.Keys, distrust.Key) || distrust.Config != p.Config) {
					f.Fix = fmt.Sprintf("Claude looks for the key %q in %s, but this workspace's key is %q in %s. "+
						"Give claude and claude-preflight the same environment, or update claude-preflight.",
						distrust.Key, distrust.Config, p.Keys[0], p.Config)
				}
				f.Location = listNamed(distrust, held)
			}
			p.report(nil, f)
		}
		if len(p.Said.Ignored) == 0 && len(held) > 0 {
			p.report(nil, finding.Finding{
				Severity: finding.Error, Location: held[0].Locate(), Subject: "permissions.allow",
				Message: "claude loads none of this file's allow rules", Fix: "The workspace seems not to be trusted. " + cure,
			})
		}
	},
}

func listNamed(distrust probe.Distrust, held []*ledger.Row) finding.Location {
	for _, row := range held {
		if (row.List == settings.Directory) == distrust.Names("permissions."+settings.Directory.Key()) {
			return row.File.Locate(row.File.Root.Get("permissions", row.List.Key()).KeySpan)
		}
	}
	return finding.Location{}
}
