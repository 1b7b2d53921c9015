package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var shadowedAllow = Check{
	ID:  "shadowed-allow",
	Doc: "A deny or ask rule covers all of an allow rule",
	Run: func(p *Pass) {
		sandboxed := p.sandbox() != nil
		for _, row := range p.rows() {
			if row.List != settings.Allow || !p.isLive(row) {
				continue
			}
			by := other(p.restrictions.Covering(row.Placed), nil)
			// The sandbox stands in for an ask rule on the whole of Bash.
			if by == nil || sandboxed && by.List == settings.Ask && by.Key() == "Bash" {
				continue
			}
			why := "Deny wins over allow, however specific."
			if by.List == settings.Ask {
				why = "Ask wins over allow, and unattended an ask is a denial."
			}
			p.markDead(row.Entry, "The "+string(by.List)+" rule at "+by.Where()+" covers it.")
			p.report(row.Node, finding.Finding{
				Severity: finding.Warning, Location: row.Locate(), Subject: row.Text, Message: "this allow rule grants nothing",
				Fix: why + " Remove it, or narrow " + jsontree.Quote(by.Text) + " at " + by.Where() + ".",
			})
		}
	},
}
