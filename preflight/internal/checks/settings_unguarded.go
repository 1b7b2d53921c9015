package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var settingsUnguarded = Check{
	ID:  "settings-unguarded",
	Doc: "In auto or bypass mode, no rule stops the agent from editing its own settings",
	Run: func(p *Pass) {
		chosen := p.Mode()
		mode, file, node := chosen.Name, chosen.File, chosen.Node
		if mode != autoMode && mode != bypassMode {
			return
		}
		var open []string
		for _, name := range []string{"settings.json", "settings.local.json"} {
			if edit := "Edit(/.claude/" + name + ")"; !p.restricts(edit) {
				open = append(open, jsontree.Quote(edit))
			}
		}
		if len(open) == 0 {
			return
		}
		f := finding.Finding{
			Severity: finding.Warning, Subject: mode, Message: "in " + mode + " mode the agent can edit its own permissions",
			Fix: "Add " + strings.Join(open, ", ") + " to permissions.deny in the project's settings.",
		}
		if node != nil {
			f.Location = file.Locate(node.Span)
		}
		p.report(node, f)
	},
}

// restricts reports whether a live deny or ask rule covers this rule, read as one of the project's.
func (p *Pass) restricts(text string) bool {
	entry := &settings.Entry{}
	entry.At = p.Anchors(settings.Project)
	return p.restrictedBy(respell(entry, text)) != nil
}
