package checks

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
)

const maxMatcher = 500

func judgeMatcher(file *settings.File, matcher *jsontree.Node) []finding.Finding {
	text := matcher.Str()
	if len(text) > maxMatcher {
		return nil
	}
	mended, fix := mendMatcher(text)
	if mended == text {
		return nil
	}
	return []finding.Finding{{
		Severity: finding.Error, Location: file.Locate(matcher.Span), Subject: text, Replacement: jsontree.Quote(mended),
		Message: "this guard never runs for the tool that it names", Fix: fix + " Use " + jsontree.Quote(mended) + ".",
	}}
}

func mendMatcher(text string) (mended, why string) {
	if asRule := rule.Parse(text); asRule.Flaw == rule.Sound && asRule.RawSpec != "" && claudecode.IsTool(asRule.Tool) {
		pattern, err := regexp.Compile(text)
		var invalid *syntax.Error
		if errors.As(err, &invalid) && (invalid.Code == syntax.ErrMissingRepeatArgument || invalid.Code == syntax.ErrInvalidRepeatOp) ||
			err == nil && !strings.Contains(text, "mcp__") && !slices.ContainsFunc(claudecode.Tools, pattern.MatchString) {
			return asRule.Tool, `A matcher sees the tool's name only; a rule goes into the hook's "if".`
		}
	}
	names := strings.FieldsFunc(text, func(c rune) bool { return c == '|' || c == ',' })
	if strings.ContainsAny(text, `.*+?^$()[]{}\`) {
		return text, ""
	}
	mended = text
	for i, name := range names {
		if meant := spelling.LikelyMeant(strings.TrimSpace(name), claudecode.Tools); meant != "" && !strings.Contains(text, meant) {
			names[i] = meant
			mended = strings.Join(names, "|")
		}
	}
	return mended, "A matcher has to spell the tool's name exactly."
}
