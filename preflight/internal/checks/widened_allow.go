package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

var widenedAllow = Check{
	ID:  "widened-allow",
	Doc: "A wider allow rule in another file makes a narrow one pointless",
	Run: func(p *Pass) {
		if len(p.loaded()) < 2 {
			return
		}
		for _, row := range p.rows() {
			if row.List != settings.Allow || !p.isLive(row) || row.NeedsExactAllow() {
				continue
			}
			for _, wider := range p.grants.Covering(row.Placed) {
				if wider.File != row.File && !rule.Same(wider.Placed, row.Placed) {
					p.report(row.Node, finding.Finding{
						Severity: finding.Warning, Location: row.Locate(), Subject: row.Text, Message: "this allow rule limits nothing",
						Fix: "The allow rules of all files add up. Narrow or remove " + jsontree.Quote(wider.Text) + " at " + wider.Where() + ".",
					})
					break
				}
			}
		}
	},
}
