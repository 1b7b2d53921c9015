package main

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// A line of this form is one flag whose value has spaces and no quotes, as in --settings=my settings.json.
	oneValue = lazyRegexp(`^(--[\w-]+=|--settings[ \t]+)([^"'\s].*)$`)
	nextFlag = lazyRegexp(`\s(--?[a-zA-Z]|#|\\$)|\\ `)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// splitClaudeArgs splits each --claude-arg into words as a shell would, but expands nothing.
// A quoted value can go on over the following ones, as it can over the lines of an Action's input.
func splitClaudeArgs(lines []string) []string {
	var words []string
	text := strings.Join(lines, "\n")
	for at, i := 0, 0; i < len(lines); {
		line := lines[i]
		end := at + len(line)
		single := oneValue().FindStringSubmatch(line)
		switch {
		case line == "" || !strings.ContainsAny(line[:1], `-"'#`):
			words = append(words, strings.TrimSuffix(line, ` \`)) // A value by itself.
		case single != nil && !nextFlag().MatchString(line):
			words = append(words, strings.TrimRight(single[1], " \t=")+"="+single[2])
		default:
			s := splitter{text: text, at: at, end: end}
			words = append(words, s.words()...)
			end = s.end
		}
		for ; i < len(lines) && at <= end; i++ {
			at += len(lines[i]) + 1
		}
	}
	return words
}

// splitter reads words from text[at:end]. A quote that closes on a later line moves the end.
type splitter struct {
	text    string
	at, end int
}

func (s *splitter) words() (words []string) {
	for {
		rest := strings.TrimLeft(s.text[s.at:s.end], " \t\r\n")
		s.at = s.end - len(rest)
		switch {
		case rest == "" || rest == `\`:
			return words
		case rest[0] == '#' || strings.HasPrefix(rest, "\\\n"):
			s.at += lineLength(rest)
		default:
			words = append(words, s.word())
		}
	}
}

// word keeps what is in brackets as it stands, so that a rule or JSON needs no quotes.
func (s *splitter) word() string {
	var word strings.Builder
	for depth := 0; s.at < s.end; s.at++ {
		c := s.text[s.at]
		switch {
		case c == '(' || c == '{':
			depth++
		case depth > 0 && (c == ')' || c == '}'):
			depth--
		case depth > 0:
		case strings.IndexByte(" \t\r\n", c) >= 0:
			return word.String()
		case c == '\\' && s.at+1 < s.end:
			s.at++
			c = s.text[s.at]
		case (c == '"' || c == '\'') && s.readQuoted(&word):
			continue
		}
		word.WriteByte(c)
	}
	return word.String()
}

// readQuoted moves to the closing quote. It reports false if there is none, as for an apostrophe.
func (s *splitter) readQuoted(word *strings.Builder) bool {
	quote, limit := s.text[s.at], s.end
	if word.Len() == 0 || s.text[s.at-1] == '=' {
		limit = len(s.text)
	}
	var quoted []byte
	for i := s.at + 1; i < limit; i++ {
		if s.text[i] == quote {
			word.Write(quoted)
			s.at = i
			if i >= s.end {
				s.end = i + lineLength(s.text[i:])
			}
			return true
		}
		if quote == '"' && s.text[i] == '\\' && i+1 < limit && strings.IndexByte("\"\\$`", s.text[i+1]) >= 0 {
			i++
		}
		quoted = append(quoted, s.text[i])
	}
	return false
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}
