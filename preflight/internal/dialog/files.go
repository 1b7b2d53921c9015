package dialog

import (
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/trustfile"
)

// imports looks for an answer first, which spares it reading the instructions.
func (s Session) imports(ctx context.Context) ([]dialog, error) {
	answers := approveImports(s.Keys)
	for _, key := range s.Keys {
		answers = append(answers, setTrue(trustfile.EntryPath(key, claudecode.ImportsAnsweredKey)...))
	}
	isAnswered, err := s.configHoldsAny(ctx, answers)
	if isAnswered || err != nil {
		return nil, err
	}
	imports, err := s.ExternalImports(s.Version)
	var dialogs []dialog
	for _, imported := range imports {
		dialogs = append(dialogs, dialog{Finding: finding.Finding{
			Location: imported.Location, Subject: Imports, Cure: s.cure(Imports),
			Message: "claude would ask whether to import " + imported.Path + ", which is outside the workspace",
		}})
	}
	return dialogs, err
}

// faultySettings returns one dialog for each file that claude rejects, in whole or in part.
func (s Session) faultySettings() (dialogs []dialog) {
	for _, account := range s.Accounts {
		f := finding.Finding{
			Location: finding.Location{File: account.Name}, Subject: "settings:" + account.Name,
			Message: "claude would wait at its warning about what it skips in this file",
			Why:     "No consent clears that dialog.", Cure: "Correct or remove what claude skips.",
		}
		skipped, unknownEvent := firstSkipped(account), firstUnknownEvent(account)
		switch {
		case account.State == ledger.Discarded:
		case account.State.Lost() || account.Reach == settings.Arguments:
			continue
		case skipped != nil:
			f.Location = account.Locate(skipped.Span)
		case unknownEvent != nil && s.Said == nil:
			// No claude was asked, and a newer one may know the event.
			f.Location, f.Severity = account.Locate(unknownEvent.KeySpan), finding.Warning
		default:
			continue
		}
		dialogs = append(dialogs, dialog{Finding: f})
	}
	return dialogs
}

// firstSkipped returns a rule or hook that claude skipped, or that every release would.
func firstSkipped(account *ledger.Account) *jsontree.Node {
	for _, row := range account.Rows {
		isHopeless := row.State == ledger.Unverified && row.IsMalformed() && row.Flaw != rule.TextAfter
		if row.List != settings.Directory && (row.State == ledger.Skipped || isHopeless) {
			return row.Node
		}
	}
	for _, complaint := range account.Complaints {
		if complaint.SkipsEntry && strings.HasPrefix(complaint.Path, "hooks") {
			return ledger.Blamed(account.File, complaint.Path)
		}
	}
	return nil
}

func firstUnknownEvent(account *ledger.Account) *jsontree.Node {
	known := claudecode.HookEvents
	for _, event := range account.At("hooks").Members() {
		if !slices.Contains(known, event.Key) {
			return event
		}
	}
	return nil
}
