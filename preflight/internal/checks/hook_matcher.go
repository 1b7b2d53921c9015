package checks

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/spelling"
)

const (
	maxMatcher   = 500
	neverForTool = "never runs for a tool that it names"
)

var (
	// Claude takes such a matcher as a list of names, and any other as a JavaScript pattern.
	nameList = lazy.Regexp(`^[\w ,|-]+$`)
	// toolWithDetail finds "Bash(git *)" and "Edit:*.ts".
	toolWithDetail = lazy.Regexp(`^\s*(\w+)(?:\(.+\)\s*|:.+)$`)
	// JavaScript has no flags inside a pattern, but for those of a group.
	inlineFlags = lazy.Regexp(`^\(\?[a-z]+\)`)
	// These faults of a pattern are faults in JavaScript too.
	patternFaults = []syntax.ErrorCode{
		syntax.ErrMissingRepeatArgument, syntax.ErrInvalidRepeatOp, syntax.ErrMissingParen, syntax.ErrUnexpectedParen,
		syntax.ErrMissingBracket, syntax.ErrTrailingBackslash,
	}
)

func matcherFault(text string, version claudecode.Version) *diagnosis {
	if text == "" || text == "*" || len(text) > maxMatcher {
		return nil
	}
	var fault *diagnosis
	switch {
	case !nameList().MatchString(text):
		fault = patternFault(text)
	case !strings.Contains(text, "-") || !version.Lacks(claudecode.MatcherHyphens):
		fault = nameListFault(text)
	}
	if fault == nil {
		return nil
	}
	// Without its rules a pattern can become a list of names, which has faults of its own.
	if nameList().MatchString(fault.replacement) {
		fault.replacement = cmp.Or(nameListFault(fault.replacement), fault).replacement
	}
	if fault.replacement != "" {
		fault.cure = "Use " + jsontree.Quote(fault.replacement) + "."
	}
	return fault
}

func matcherNames(text string) []string {
	names := strings.FieldsFunc(text, func(c rune) bool { return c == '|' || c == ',' })
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// matchesAny takes a pattern that it cannot read to match.
func matchesAny(matcher string, tools []string) bool {
	if nameList().MatchString(matcher) {
		return slices.ContainsFunc(matcherNames(matcher), func(name string) bool { return slices.Contains(tools, name) })
	}
	pattern, err := regexp.Compile(matcher[:min(len(matcher), maxMatcher)])
	return err != nil || slices.ContainsFunc(tools, pattern.MatchString)
}

func nameListFault(text string) *diagnosis {
	fault := &diagnosis{effect: neverForTool}
	names := matcherNames(text)
	mended := slices.Clone(names)
	for i, name := range names {
		meant := spelling.LikelyMeant(name, claudecode.Tools)
		switch {
		case meant != "" && !slices.Contains(names, meant):
			mended[i], fault.why = meant, "A matcher has to spell the tool's name exactly."
		case isWholeServer(name):
			mended[i] = strings.TrimSuffix(name, "__") + "__.*"
			fault.why = "Unlike a rule, a matcher that names a server does not cover its tools."
		case strings.Contains(name, " "):
			mended[i] = strings.Join(strings.Fields(name), "|")
			fault.why = `Only "|" and "," separate the names in a matcher.`
		default:
			continue
		}
		// A server may be named beside those of its tools that matter.
		fault.certain = fault.certain || !strings.Contains(text, name+"__")
	}
	if fault.why == "" {
		return nil
	}
	fault.replacement = strings.Join(mended, "|")
	return fault
}

// isWholeServer reports whether name is "mcp__" and perhaps a server's name, with no tool's.
func isWholeServer(name string) bool {
	_, tool, isMCP := rule.SplitMCP(name)
	return isMCP && tool == ""
}

func patternFault(text string) *diagnosis {
	parts := alternatives(text)
	mended := slices.Clone(parts)
	for i, part := range parts {
		match := toolWithDetail().FindStringSubmatch(part)
		if match != nil && claudecode.IsTool(match[1]) && matchesNoTool(part) && !slices.Contains(parts, match[1]) {
			mended[i] = match[1]
		}
	}
	if !slices.Equal(parts, mended) {
		return &diagnosis{
			effect: neverForTool, certain: true, replacement: strings.Join(slices.Compact(mended), "|"),
			why: `A matcher sees the tool's name only; a rule goes into the hook's "if".`,
		}
	}
	if isInvalidPattern(text) {
		return &diagnosis{
			effect: "never runs: its matcher is not a valid pattern", certain: true,
			why:  "A matcher with any special character is a JavaScript regular expression.",
			cure: `Write names as "Edit|Write", and any text as ".*".`,
		}
	}
	pattern, err := syntax.Parse(text, syntax.Perl)
	if err == nil && !hasEmptyClass(text) && !canMatchName(pattern) {
		return &diagnosis{
			effect: "never runs: no tool's name can fit its matcher", certain: true,
			why:  "A matcher is a list of names or a regular expression, and sees the tool's name only.",
			cure: `Write names as "Edit|Write", and put a rule such as "Bash(git *)" into the hook's "if".`,
		}
	}
	if matchesNoTool(text) && !matchesNoTool("(?i:"+text+")") {
		// Unless it is anchored, the pattern may be meant for part of an MCP tool's name.
		return &diagnosis{
			effect: neverForTool, certain: strings.HasPrefix(text, "^") && len(parts) == 1,
			why: "A matcher tells capitals from small letters.", cure: `Write the name as claude does, as in "^Bash$".`,
		}
	}
	return nil
}

// alternatives splits a pattern at each "|" outside parentheses.
func alternatives(pattern string) []string {
	depth := 0
	return strings.FieldsFunc(pattern, func(c rune) bool {
		switch c {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return c == '|' && depth == 0
	})
}

func isInvalidPattern(text string) bool {
	_, err := syntax.Parse(text, syntax.Perl)
	invalid, _ := errors.AsType[*syntax.Error](err)
	isFaulty := invalid != nil && slices.Contains(patternFaults, invalid.Code)
	return inlineFlags().MatchString(text) || isFaulty && !hasEmptyClass(text)
}

// hasEmptyClass reports whether a pattern has what only JavaScript can read.
func hasEmptyClass(text string) bool {
	return strings.Contains(text, "[]") || strings.Contains(text, "[^]")
}

// canMatchName is false if a pattern requires a character that no tool's name has, as `tool == "Bash"` does.
func canMatchName(pattern *syntax.Regexp) bool {
	switch pattern.Op {
	case syntax.OpLiteral:
		return exactToolName().MatchString(string(pattern.Rune))
	case syntax.OpAlternate:
		return slices.ContainsFunc(pattern.Sub, canMatchName)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(pattern.Sub, func(part *syntax.Regexp) bool { return !canMatchName(part) })
	default:
		return true
	}
}

// matchesNoTool is false for a pattern that only JavaScript can read, and for one that may be about MCP tools.
func matchesNoTool(text string) bool {
	// A counted repeat can be costly to compile.
	if strings.Contains(text, "{") {
		return isInvalidPattern(text)
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return isInvalidPattern(text)
	}
	return !strings.Contains(text, "mcp__") && !slices.ContainsFunc(claudecode.Tools, pattern.MatchString)
}
