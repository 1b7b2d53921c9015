package probe

import (
	"path/filepath"
	"regexp"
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

// Each matches from the start of a result, where a command's own output never is. The first that fits counts.
var wordings = []struct {
	wording
	pattern *regexp.Regexp
}{
	{saysNoTool, regexp.MustCompile(`^(?:<tool_use_error>)?Error: No such tool available`)},
	// Read and Edit deny rules act while the input is validated, so older releases leave only these words.
	{saysDeniedFile, regexp.MustCompile(`^<tool_use_error>File is (?:in a directory that is denied|covered by a Read)`)},
	// An Agent deny rule acts inside the tool.
	{saysDeniedAgent, regexp.MustCompile(`^Agent type '[^']*' has been denied by permission rule`)},
	{saysCannotAsk, regexp.MustCompile(`^Permission to use \S+ has been denied(?:\. IMPORTANT:| because Claude Code)`)},
	{saysDenyRule, regexp.MustCompile(`^(?:Permission to (?:use|read|edit) |\w+ denied access to |Skill execution bl)`)},
	// A command that merely has no rule gets other words.
	{saysAskRule, regexp.MustCompile(`^Claude requested permissions to use Bash,`)},
	{saysProtected, regexp.MustCompile(`^(?:Claude requested .* which is a sensitive file|Dangerous \w+ operation)`)},
	{saysPlanMode, regexp.MustCompile(`^Cannot .* while in plan mode`)},
}

var (
	// Older releases say this of a path inside the directories too, so the path is compared with them.
	blockedPath = regexp.MustCompile(`^[\w -]+ '(/[^']*)' (?:was blocked|needs approval)\..* this session:? \(?('.*')`)
	hookAsks    = regexp.MustCompile(`"permissionDecision"\s*:\s*"ask"`)
)

func wordingOf(text string) wording {
	for _, known := range wordings {
		if known.pattern.MatchString(text) {
			return known.wording
		}
	}
	if namesOutsidePath(text) {
		return saysOutside
	}
	return saysOther
}

func namesOutsidePath(text string) bool {
	match := blockedPath.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	for dir := range strings.SplitSeq(match[2], ", ") {
		relative, err := filepath.Rel(strings.Trim(dir, "'"), match[1])
		if err == nil && filepath.IsLocal(relative) {
			return false
		}
	}
	return true
}
