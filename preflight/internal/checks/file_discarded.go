package checks

import (
	"cmp"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/ledger"
)

const fileDiscardedID = "file-discarded"

var fileDiscarded = Check{
	ID:  fileDiscardedID,
	Doc: "Claude Code rejects a whole settings file, deny rules and hooks included",
	Run: func(p *Pass) {
		for _, account := range p.Accounts {
			if account.Fate != ledger.Discarded {
				continue
			}
			why := account.Rejection
			f := finding.Finding{
				Severity: finding.Error, Location: account.Whole(), Subject: cmp.Or(why.Subject, account.Name),
				Message: "this whole file is discarded: " + why.Problem, Fix: why.Cure, Replacement: why.Replacement,
			}
			if tally := account.Tally(); tally != "" {
				f.Message += " (lost with it: " + tally + ")"
			}
			if why.Span != nil {
				f.Location = account.Locate(*why.Span)
			}
			p.report(why.Node, f)
		}
	},
}
