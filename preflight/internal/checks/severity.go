package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

func errorIf(lost bool) finding.Severity {
	if lost {
		return finding.Error
	}
	return finding.Warning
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
	case claudecode.ModeKey:
		return member.Str()
	}
	return ""
}

// losesMode reports whether the job lacks a mode that a repository's file meant to set, and nothing chose another.
func (in *Input) losesMode(file *settings.File, mode string) bool {
	if mode == "" || !in.OnMachine || !file.Scope.InRepository() {
		return false
	}
	_, setting := in.Setting(claudecode.ModeKey)
	isChosen := in.Flags.PermissionMode != "" || setting != nil || in.sdkChoosesMode()
	return !isChosen && claudecode.CurrentMode(mode) != in.Mode().Name
}
