// Package rehearsal reads permission tests, has claude judge them, and explains each result.
package rehearsal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/source"
)

// The limits of one file.
const (
	maxTests     = 5000
	maxLineBytes = 16 << 10
)

// Expect is what a test says of its call.
type Expect string

// The expectations.
const (
	Allow Expect = "allow" // it would run
	Deny  Expect = "deny"  // it would not, for any reason
	Guard Expect = "guard" // a hook blocks it
)

// Test is one line.
type Test struct {
	Expect Expect
	Call   Call
	At     finding.Location
}

// String returns the test as a line, with plain spacing.
func (t Test) String() string { return string(t.Expect) + " " + t.Call.String() }

// Parse returns the tests in a file, and a finding for each line that is neither a test, a comment nor blank.
func Parse(file *source.File) (tests []Test, malformed []finding.Finding) {
	if file.Err != nil {
		unread := fault{fmt.Sprintf("the tests cannot be read: %v", file.Err), "Make this a readable text file."}
		return nil, []finding.Finding{unread.finding(file.Whole(), file.Name)}
	}
	end := 0
	for line := range strings.Lines(file.Text) {
		end += len(line)
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		start := end - len(strings.TrimLeftFunc(line, unicode.IsSpace))
		at := file.Locate(source.Span{Start: start, End: start + len(text)})
		if file.Path == "" {
			at = file.Whole()
		}
		if len(tests)+len(malformed) == maxTests {
			tooMany := fault{fmt.Sprintf("there are more than %d tests", maxTests), "Move some to another file for --tests."}
			return nil, []finding.Finding{tooMany.finding(finding.Location{File: at.File, Line: at.Line}, file.Name)}
		}

		test, wrong := parseLine(text)
		if wrong != nil {
			malformed = append(malformed, badLine(file, at, text, wrong))
			continue
		}
		test.At = at
		tests = append(tests, test)
	}
	return tests, malformed
}

// badLine quotes only what looks like an attempt at a test: the file could be a link to a secret.
func badLine(file *source.File, at finding.Location, text string, wrong *fault) finding.Finding {
	isAttempt := file.Path == "" || wrong != noExpectation || strings.HasSuffix(text, ")") && file.InCheckout()
	if !isAttempt || len(text) > maxLineBytes || secret.Hide(text) != text {
		at.Excerpt = finding.Excerpt{}
		text = fmt.Sprintf("line %d", max(at.Line, 1))
	}
	return wrong.finding(at, text)
}

// fault is why a line is not a test.
type fault struct{ problem, cure string }

var noExpectation = &fault{"this line does not start with allow, deny or guard",
	"Write a test such as `deny Bash(git push)`, or start the line with #."}

func (f fault) finding(at finding.Location, subject string) finding.Finding {
	return finding.Finding{
		ID: badTest, Severity: finding.Error, Location: at, Subject: subject, Message: f.problem, Cure: f.cure,
	}
}

// ReadsBack reports whether the test's line is well formed, and means this same test.
func (t Test) ReadsBack() bool {
	read, wrong := parseLine(t.String())
	return wrong == nil && read.Call == t.Call
}

var toolName = lazy.Regexp(`^[A-Za-z][\w.*-]*`)

func parseLine(line string) (Test, *fault) {
	line = strings.TrimSpace(line)
	rest := strings.TrimLeftFunc(line, func(c rune) bool { return !unicode.IsSpace(c) })
	expect := Expect(strings.TrimSuffix(line, rest))
	rest = strings.TrimSpace(rest)
	tool := toolName().FindString(rest)
	switch {
	case expect != Allow && expect != Deny && expect != Guard:
		return Test{}, noExpectation
	case len(line) > maxLineBytes:
		return Test{}, &fault{fmt.Sprintf("this line is longer than %d KiB", maxLineBytes>>10), "Shorten it."}
	case !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\r\n"):
		return Test{}, &fault{"this line is not text", "Save the file as UTF-8, with a line feed after each test."}
	case tool == "":
		return Test{}, &fault{"this test names no tool", "Write one call, such as `Bash(npm test)` or `mcp__db__query`."}
	}

	// Only a shell pairs apostrophes. A path can have a lone one.
	quotes := `"`
	if tool == "Bash" {
		quotes = `"'`
	}
	argument, isClosed := argumentOf(strings.TrimSpace(rest[len(tool):]), quotes)
	if !isClosed {
		return Test{}, &fault{"this call does not end with its closing parenthesis",
			"Write one call on each line, such as `Bash(npm test)`."}
	}
	call := Call{Tool: tool, Argument: strings.TrimSpace(argument)}
	return Test{Expect: expect, Call: call}, call.fault()
}

// argumentOf reads what follows a tool's name: nothing, "(argument)" or a JSON object, and perhaps a comment.
func argumentOf(text, quotes string) (argument string, isClosed bool) {
	switch {
	case text == "" || text[0] == '#':
		return "", true
	case text[0] == '{':
		return text, true
	case text[0] != '(':
		return "", false
	}
	end := closeBeforeComment(text, quotes)
	if end >= 0 {
		return text[1:end], true
	}
	return strings.CutSuffix(text[1:], ")")
}

// closeBeforeComment returns where the first parenthesis closes, outside these quotes and before a comment, or -1.
func closeBeforeComment(text, quotes string) int {
	depth := 0
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case strings.IndexByte(quotes, c) >= 0:
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
			if depth == 0 && startsComment(text[i+1:]) {
				return i
			}
		}
	}
	return -1
}

func startsComment(text string) bool {
	trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
	return trimmed != text && strings.HasPrefix(trimmed, "#")
}
