package debrief

import (
	"strings"
	"unicode"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/probe"
)

// write puts a call in the form of a permission test.
func (at place) write(call probe.Attempt) string {
	subject := call.Subject
	if isPathTool(call.Tool) && subject != "" {
		subject = at.relative(at.resolve(subject))
	}
	return rule.Format(call.Tool, subject)
}

const maxShown = 200

// shown returns a job's text with its credentials hidden, and short. Only its first line is kept,
// since the rest of a command is often a file's content.
func shown(text string, isCut bool) string {
	tool, subject, hasSubject := strings.Cut(text, "(")
	if !hasSubject {
		return shorten(text, isCut)
	}
	return shorten(tool, false) + "(" + shorten(strings.TrimSuffix(subject, ")"), isCut) + ")"
}

func shorten(text string, isCut bool) string {
	line, _, hasMore := strings.Cut(secret.Hide(strings.TrimSpace(text)), "\n")
	if len(line) > maxShown {
		line = strings.ToValidUTF8(line[:maxShown], "")
		hasMore = true
	}
	if isCut || hasMore {
		return line + " " + secret.Mask
	}
	return line
}

// isAltered is true of text that would not be printed as it is, and so could not be copied.
func isAltered(text string) bool { return shown(text, false) != text || !isPlainText(text) }

func isPlainText(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsGraphic(c) || c == unicode.ReplacementChar })
}

// testLine returns the permission test that expects the call to run, or "".
func (at place) testLine(call probe.Attempt) string {
	text := at.write(call)
	if call.IsCut || isAltered(text) {
		return ""
	}
	return "allow " + text
}
