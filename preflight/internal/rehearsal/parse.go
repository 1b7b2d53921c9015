// Package rehearsal reads permission tests, has claude judge them, and explains each result.
package rehearsal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/source"
)

// The findings of permission tests.
var (
	BadTest     = finding.Kind{ID: "bad-test", Doc: "A permission test is malformed"}
	TestFailed  = finding.Kind{ID: "test-failed", Doc: "Claude judges a call otherwise than its test expects"}
	NotRun      = finding.Kind{ID: "test-not-run", Doc: "Guard tests are skipped without --run-hooks"}
	UnknownTool = finding.Kind{ID: "test-unknown-tool", Doc: "A test holds, but nothing shows that its tool exists"}
	HookUnseen  = finding.Kind{ID: "test-hook-unseen", Doc: "A test holds, but a hook could decide otherwise in the job"}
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
		return nil, []finding.Finding{badTest(file.Whole(), file.Name,
			fmt.Errorf("the tests cannot be read: %w; make this a readable text file", file.Err))}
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
			tooMany := fmt.Errorf("there are more than %d tests; move some to another file for --tests", maxTests)
			return nil, []finding.Finding{badTest(finding.Location{File: at.File, Line: at.Line}, file.Name, tooMany)}
		}

		test, err := ParseLine(text)
		if err != nil {
			malformed = append(malformed, badLine(file, at, text, err))
			continue
		}
		test.At = at
		tests = append(tests, test)
	}
	return tests, malformed
}

// badLine quotes only what looks like an attempt at a test: the file could be a link to a secret.
func badLine(file *source.File, at finding.Location, text string, err error) finding.Finding {
	isAttempt := file.Path == "" || !errors.Is(err, errExpectation) || strings.HasSuffix(text, ")") && file.InCheckout()
	if !isAttempt || len(text) > maxLineBytes || secret.Hide(text) != text {
		at.Excerpt = finding.Excerpt{}
		text = fmt.Sprintf("line %d", max(at.Line, 1))
	}
	return badTest(at, text, err)
}

// badTest takes an error of the form "problem; cure".
func badTest(at finding.Location, subject string, err error) finding.Finding {
	problem, cure, _ := strings.Cut(err.Error(), "; ")
	return finding.Finding{
		ID: BadTest.ID, Severity: finding.Error, Location: at, Subject: subject,
		Message: problem, Cure: strings.ToUpper(cure[:1]) + cure[1:] + ".",
	}
}

var (
	errExpectation = errors.New("this line does not start with allow, deny or guard; " +
		"write a test such as `deny Bash(git push)`, or start the line with #")
	errNoTool   = errors.New("this test names no tool; write one call, such as `Bash(npm test)` or `mcp__db__query`")
	errUnclosed = errors.New("this call does not end with its closing parenthesis; " +
		"write one call on each line, such as `Bash(npm test)`")
	errTooLong = fmt.Errorf("this line is longer than %d KiB; shorten it", maxLineBytes>>10)
	errNotText = errors.New("this line is not text; save the file as UTF-8, with a line feed after each test")
)

var toolName = lazyPattern(`^[A-Za-z][\w.*-]*`)

// ParseLine reads one test. Its error has the form "problem; cure".
func ParseLine(line string) (Test, error) {
	line = strings.TrimSpace(line)
	word := line[:len(line)-len(strings.TrimLeftFunc(line, func(c rune) bool { return !unicode.IsSpace(c) }))]
	switch {
	case !slices.Contains([]Expect{Allow, Deny, Guard}, Expect(word)):
		return Test{}, errExpectation
	case len(line) > maxLineBytes:
		return Test{}, errTooLong
	case !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\r\n"):
		return Test{}, errNotText
	}

	rest := strings.TrimSpace(line[len(word):])
	tool := toolName().FindString(rest)
	if tool == "" {
		return Test{}, errNoTool
	}
	// Only a shell pairs apostrophes. A path can have a lone one.
	quotes := `"`
	if tool == "Bash" {
		quotes = `"'`
	}
	argument, err := argumentOf(strings.TrimSpace(rest[len(tool):]), quotes)
	if err != nil {
		return Test{}, err
	}
	call := Call{Tool: tool, Argument: strings.TrimSpace(argument)}
	return Test{Expect: Expect(word), Call: call}, call.validate()
}

// argumentOf reads what follows a tool's name: nothing, "(argument)" or a JSON object, and perhaps a comment.
func argumentOf(text, quotes string) (string, error) {
	switch {
	case text == "" || text[0] == '#':
		return "", nil
	case text[0] == '{':
		return text, nil
	case text[0] != '(':
		return "", errUnclosed
	}
	if end := closeBeforeComment(text, quotes); end >= 0 {
		return text[1:end], nil
	}
	argument, isClosed := strings.CutSuffix(text[1:], ")")
	if !isClosed {
		return "", errUnclosed
	}
	return argument, nil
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

// lazyPattern compiles on first use, so that a run without tests starts no slower.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
