package dialog

import (
	"context"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/trustfile"
)

func (s Session) imports(ctx context.Context) ([]finding.Finding, error) {
	answers := approveImports(s.Keys)
	for _, key := range s.Keys {
		answers = append(answers, setTrue(trustfile.EntryPath(key, claudecode.ImportsAnsweredKey)...))
	}
	isAnswered, err := s.configHoldsAny(ctx, answers...)
	if isAnswered || err != nil {
		return nil, err
	}
	imports, err := s.ExternalImports(s.Version)
	var findings []finding.Finding
	for _, imported := range imports {
		findings = append(findings, finding.Finding{
			Location: imported.Location, Subject: Imports, Cure: s.cure(Imports),
			Message: "claude would ask whether to import " + imported.Path + ", which is outside the workspace",
		})
	}
	return findings, err
}

// faultySettings returns one finding for each file that claude rejects, in whole or in part.
func (s Session) faultySettings(context.Context) (findings []finding.Finding, err error) {
	for _, account := range s.Accounts {
		place, isFaulty := firstFault(account)
		if isFaulty {
			findings = append(findings, finding.Finding{
				Location: place, Subject: "settings:" + account.Name,
				Message: "claude would wait at its warning about what it skips in this file",
				Why:     "No consent clears that dialog.", Cure: "Correct or remove each entry that claude skips.",
			})
		}
	}
	return findings, nil
}

func firstFault(account *ledger.Account) (finding.Location, bool) {
	if account.Fate.Lost() || account.Reach == settings.Arguments {
		return finding.Location{File: account.Name}, account.Fate == ledger.Discarded
	}
	for _, row := range account.Rows {
		if row.Fate == ledger.Skipped && row.List != settings.Directory {
			return row.Locate(), true
		}
	}
	for _, complaint := range account.Complaints {
		node := ledger.Blamed(account.File, complaint)
		if node != nil && strings.HasPrefix(complaint.Path, "hooks") && ledger.LeavesOut(complaint) {
			return finding.Location{File: account.Name, Line: account.Line(node.Span.Start)}, true
		}
	}
	return finding.Location{}, false
}
