package debrief

import (
	"cmp"
	"net/url"
	"strings"

	"claude-preflight/preflight/internal/rehearsal"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/suggest"
	"claude-preflight/probe"
)

// subject gives a path as a permission test does: from the job's directory.
func subject(at suggest.Place, call probe.Attempt) string {
	if suggest.IsPathTool(call.Tool) && call.Subject != "" {
		return at.Relative(at.Resolve(call.Subject))
	}
	return strings.TrimSpace(call.Subject)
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
func isAltered(text string) bool { return shown(text, false) != text || !suggest.IsPlainText(text) }

// testLine returns the permission test that expects the call to run, or "" if the call cannot be written as one.
func testLine(at suggest.Place, attempt probe.Attempt) string {
	call := rehearsal.Call{Tool: attempt.Tool, Argument: subject(at, attempt)}
	switch {
	case call.Tool == "WebSearch":
		call.Argument = "anything" // The job's query is not kept, and no rule looks at it.
	case call.Tool == "WebFetch":
		call.Argument = withoutCredentials(call.Argument)
	case suggest.IsPathTool(call.Tool):
		call.Argument = cmp.Or(call.Argument, ".")
	}
	test := rehearsal.Test{Expect: rehearsal.Allow, Call: call}
	if attempt.IsCut || isAltered(call.String()) || !test.ReadsBack() {
		return ""
	}
	return test.String()
}

func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}
