package probe

import (
	"path/filepath"
	"strings"
)

// wording is which of claude's sentences an error result has. It is kept in the place of the text, which can be secret.
type wording uint8

const (
	saysOther wording = iota
	saysNoTool
	saysDeniedFile
	saysDeniedAgent
	saysCannotAsk
	saysDenyRule
	saysAskRule
	saysProtected
	saysPlanMode
	saysOutside
)

// A command's own output is never at the start of a result. The first that fits counts.
var wordings = []struct {
	wording
	start, later string
}{
	{saysNoTool, "<tool_use_error>Error: No such tool available", ""},
	// Read and Edit deny rules act while the input is validated, so older releases leave only these words.
	{saysDeniedFile, "<tool_use_error>File is in a directory that is denied by", ""},
	{saysDeniedFile, "<tool_use_error>File is covered by a Read deny rule", ""},
	// An Agent deny rule acts inside the tool.
	{saysDeniedAgent, "Agent type '", "' has been denied by permission rule"},
	{saysDenyRule, "Permission to use Bash with command ", ""},
	{saysCannotAsk, "Permission to use ", " has been denied. IMPORTANT:"},
	{saysCannotAsk, "Permission to use ", " has been denied because Claude Code is running"},
	{saysDenyRule, "Permission to ", " has been denied"},
	{saysDenyRule, "WebFetch denied access to ", ""},
	{saysDenyRule, "Skill execution blocked by permission rules", ""},
	// A command that merely has no rule gets other words.
	{saysAskRule, "Claude requested permissions to use Bash,", ""},
	{saysProtected, "Claude requested permissions to ", " which is a sensitive file"},
	{saysProtected, "Dangerous ", " operation detected"},
	{saysPlanMode, "Cannot ", " while in plan mode"},
}

func wordingOf(text string) wording {
	for _, known := range wordings {
		if strings.HasPrefix(text, known.start) && strings.Contains(text, known.later) {
			return known.wording
		}
	}
	if namesOutsidePath(text) {
		return saysOutside
	}
	return saysOther
}

// asks reports whether a hook's output leaves the decision to a person.
func asks(output string) bool {
	_, value, _ := strings.Cut(output, `"permissionDecision"`)
	return strings.HasPrefix(strings.TrimLeft(value, ": \t\r\n"), `"ask"`)
}

// namesOutsidePath reads "touch in '/a/b' was blocked ... for this session: '/c', '/d'".
// Older releases say that of a path inside the directories too, so the path is compared with them.
func namesOutsidePath(text string) bool {
	before, dirs, found := strings.Cut(text, " directories for this session")
	_, path, _ := strings.Cut(before, "'")
	path, _, _ = strings.Cut(path, "' ")
	if !found || !filepath.IsAbs(path) {
		return false
	}
	for dir := range strings.SplitSeq(dirs, "'") {
		relative, err := filepath.Rel(dir, path)
		if err == nil && filepath.IsLocal(relative) {
			return false
		}
	}
	return true
}
