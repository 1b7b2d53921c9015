package checks

import (
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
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
			p.report(p.flagRuleNamed(line), f)
		}
		if len(p.Said.Ignored) == 0 && len(held) > 0 {
			p.report(nil, finding.Finding{
				Severity: finding.Error, Location: held[0].Locate(), Subject: "permissions.allow",
				Message: "claude loads none of this file's allow rules", Fix: "The workspace seems not to be trusted. " + cure,
			})
		}
	},
}

// flagRuleNamed finds the --allowedTools rule that a line is about, and marks it dead.
func (p *Pass) flagRuleNamed(line string) *jsontree.Node {
	if quoted, ok := strings.CutPrefix(line, "Ignoring --allowedTools rule "); ok {
		for _, account := range p.Accounts {
			for i := 0; account.Reach == settings.Arguments && i < len(account.Entries); i++ {
				if entry := account.Entries[i]; entry.List == settings.Allow && strings.HasPrefix(quoted, `"`+entry.Text+`"`) {
					p.markDead(entry, "Claude ignores it.")
					return entry.Node
				}
			}
		}
	}
	return nil
}

func listNamed(distrust probe.Distrust, held []*ledger.Row) finding.Location {
	for _, row := range held {
		if (row.List == settings.Directory) == distrust.Names("permissions."+settings.Directory.Key()) {
			return row.File.Locate(row.File.Root.Get("permissions", row.List.Key()).KeySpan)
		}
	}
	return finding.Location{}
}
