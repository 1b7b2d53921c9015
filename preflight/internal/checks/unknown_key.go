package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
)

const unknownKeyID = "unknown-key"

var unknownKey = Check{
	ID:  unknownKeyID,
	Doc: "A misspelt or misplaced key is ignored",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Loaded() {
			for _, stray := range strayKeys(account.File) {
				// Claude itself reports the hook events that it does not know.
				isWorthANote := stray.parent == "permissions" || stray.parent == "hooks" && in.Said == nil
				if stray.meant != nil || isWorthANote {
					found = append(found, strayFinding(in, account.File, stray))
				}
			}
		}
		return found
	},
}

func strayFinding(in *Input, file *settings.File, stray strayKey) finding.Finding {
	f := finding.Finding{Location: file.Locate(stray.member.KeySpan), Subject: stray.member.Key}
	if stray.parent == "hooks" {
		f.Alias = finding.Name{ID: ruleSkippedID, Subject: "hooks." + stray.member.Key}
	}
	if stray.meant == nil {
		f.Severity = finding.Note
		f.Message = "this key is not one that we know"
		f.Why = "If it is not new in Claude Code, it does nothing."
		return f
	}
	lost := file.Collect(stray.member, stray.meant...)
	f.Severity = severityOfLoss(in, file, lost, modeIn(stray.member, stray.meant))
	f.Message = withTally("claude ignores this key", lost)
	f.Cure, f.Replacement = stray.cure(file)
	return f
}
