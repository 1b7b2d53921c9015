package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
)

var widenedAllow = Check{
	ID:  "widened-allow",
	Doc: "A wider allow rule in another file makes a narrow one pointless",
	Find: func(in *Input) (found []finding.Finding) {
		if len(in.Loaded()) < 2 {
			return nil
		}
		for _, row := range in.Rows() {
			if row.List != settings.Allow || !in.Policy.IsLive(row) || row.NeedsExactAllow() {
				continue
			}
			wider := in.Policy.WiderGrant(row.Entry)
			if wider == nil {
				continue
			}
			found = append(found, finding.Finding{
				Severity: finding.Warning, Location: row.Locate(), Subject: row.Text, Message: "this allow rule limits nothing",
				Why: "The allow rules of all files add up.", Cure: "Narrow or remove " + mention(wider) + ".",
			})
		}
		return found
	},
}
