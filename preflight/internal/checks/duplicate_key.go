package checks

import (
	"fmt"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var duplicateKey = Check{
	ID:  "duplicate-key",
	Doc: "A key stands twice in one object, and its earlier value is lost",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Loaded() {
			found = appendDuplicates(found, in, account.File, account.Root, nil)
		}
		return append(found, findReplacedSettings(in)...)
	},
}

func findReplacedSettings(in *Input) (found []finding.Finding) {
	for _, file := range in.ReplacedSettings() {
		if file.Broken == nil && len(file.Root.Members()) == 0 {
			continue
		}
		lost := file.Collect(file.Root)
		found = append(found, finding.Finding{
			Severity: errorIf(in.Policy.LosesRestriction(file, lost) || in.Policy.LosesGrant(lost)),
			Location: file.Whole(), Subject: "--settings",
			Message: withTally("a later --settings replaces this one", lost),
			Why:     "Only the last one counts.",
			Cure:    "Merge them, and give the flag once.",
		})
	}
	return found
}

func appendDuplicates(
	found []finding.Finding, in *Input, file *settings.File, parent *jsontree.Node, path []string,
) []finding.Finding {
	for _, item := range parent.Items() {
		found = appendDuplicates(found, in, file, item, append(path, ""))
	}
	if !parent.Is(jsontree.Object) {
		return found
	}
	winners := parent.Winners()
	for _, member := range parent.Children {
		winner := winners[member.Key]
		if member == winner {
			found = appendDuplicates(found, in, file, member, append(path, member.Key))
			continue
		}
		if isComment(member.Key) || sourceOf(file, member) == sourceOf(file, winner) {
			continue
		}
		var lost settings.Contents
		if len(path) < 2 {
			lost = file.Collect(member, append(path, member.Key)...)
		}
		found = append(found, finding.Finding{
			Severity: severityOfLoss(in, file, lost, modeIn(member, append(path, member.Key))),
			Location: file.Locate(member.KeySpan), Subject: member.Key,
			Message: withTally("a later key of the same name replaces this value", lost),
			Why:     "Only the last one counts.",
			Cure:    fmt.Sprintf("Merge this one into line %d.", file.Line(winner.KeySpan.Start)),
		})
	}
	return found
}
