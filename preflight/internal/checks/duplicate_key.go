package checks

import (
	"fmt"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var duplicateKey = Check{
	ID:  "duplicate-key",
	Doc: "A key stands twice in one object, and its earlier value is lost",
	Find: func(in *Input) []finding.Finding {
		var findings []finding.Finding
		for _, account := range in.Loaded() {
			findings = appendDuplicates(findings, in, account.File, account.Root, nil)
		}
		return findings
	},
}

func appendDuplicates(
	findings []finding.Finding, in *Input, file *settings.File, parent *jsontree.Node, path []string,
) []finding.Finding {
	for _, item := range parent.Items() {
		findings = appendDuplicates(findings, in, file, item, append(path, ""))
	}
	if !parent.Is(jsontree.Object) {
		return findings
	}
	winners := parent.Winners()
	for _, member := range parent.Children {
		winner := winners[member.Key]
		if member == winner {
			findings = appendDuplicates(findings, in, file, member, append(path, member.Key))
			continue
		}
		if isComment(member.Key) || sourceOf(file, member) == sourceOf(file, winner) {
			continue
		}
		var lost settings.Contents
		if len(path) < 2 {
			lost = file.Collect(member, append(path, member.Key)...)
		}
		findings = append(findings, finding.Finding{
			Severity: severityOfLoss(in, file, lost, modeIn(member, append(path, member.Key))),
			Location: file.Locate(member.KeySpan), Subject: member.Key,
			Message: withTally("a later key of the same name replaces this value", lost),
			Why:     "Only the last one counts.",
			Cure:    fmt.Sprintf("Merge this one into line %d.", file.Line(winner.KeySpan.Start)),
		})
	}
	return findings
}

func sourceOf(file *settings.File, node *jsontree.Node) string {
	return file.Text[node.Span.Start:node.Span.End]
}

// severityOfLoss weighs a part of a file that does not load, and the mode that it declares, if any.
// To lose a restriction, all the grants or the job's mode is an error.
func severityOfLoss(in *Input, file *settings.File, lost settings.Contents, mode string) finding.Severity {
	losesAllGrants := len(file.At("permissions.allow").Items()) == 0 && in.Policy.LosesGrant(lost)
	return errorIf(in.Policy.LosesRestriction(file, lost) || losesAllGrants || in.losesMode(file, mode))
}

// modeIn returns the defaultMode that a member would set if it stood at this path, or "".
func modeIn(member *jsontree.Node, path []string) string {
	switch strings.Join(path, ".") {
	case "permissions":
		return member.Get("defaultMode").Str()
	case modeKey:
		return member.Str()
	}
	return ""
}

// losesMode reports whether the job lacks a mode that a repository's file meant to set, and nothing chose another.
func (in *Input) losesMode(file *settings.File, mode string) bool {
	if mode == "" || !in.OnMachine || !file.Scope.InRepository() {
		return false
	}
	_, setting := in.Setting(modeKey)
	isChosen := in.Flags.PermissionMode != "" || setting != nil || in.sdkChoosesMode()
	return !isChosen && currentName(mode) != in.Mode().Name
}
