package checks

import (
	"cmp"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/ledger"
)

var fileDiscarded = Check{
	ID:  "file-discarded",
	Doc: "Claude Code rejects a whole settings file, deny rules and hooks included",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Accounts {
			if account.State == ledger.Discarded {
				found = append(found, discardedFinding(account))
			}
		}
		return found
	},
}

func discardedFinding(account *ledger.Account) finding.Finding {
	rejection := account.Rejection
	f := finding.Finding{
		Severity: finding.Error, Location: account.Whole(), Subject: cmp.Or(rejection.Subject, account.Name),
		Message: "this whole file is discarded: " + rejection.Problem + lostWith(account),
		Cure:    rejection.Cure, Replacement: rejection.Replacement,
	}
	if rejection.Span != nil {
		f.Location = account.Locate(*rejection.Span)
	}
	// A key in the wrong place has a better cure than to remove it.
	for _, stray := range strayKeys(account.File) {
		if stray.member == rejection.Node && stray.meant != nil {
			f.Cure, _ = stray.cure(account.File)
		}
	}
	return f
}

func lostWith(account *ledger.Account) string {
	tally := account.Tally()
	switch {
	case tally == "":
		return ""
	case account.Broken != nil: // The count may have stopped at the syntax error.
		return " (lost with it: at least " + tally + ")"
	}
	return " (lost with it: " + tally + ")"
}
