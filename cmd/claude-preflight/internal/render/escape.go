// Package render writes a report in each format. All that it is given is untrusted text.
package render

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// CI runners obey these anywhere in a line.
var defuseCommands = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`)

func isHidden(c rune) bool { return !unicode.IsGraphic(c) || c == utf8.RuneError }

// escape makes text one line that does nothing to a terminal or a CI runner.
func escape(text string) string {
	if strings.ContainsFunc(text, isHidden) {
		var escaped strings.Builder
		for _, c := range text {
			if isHidden(c) {
				escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
			} else {
				escaped.WriteRune(c)
			}
		}
		text = escaped.String()
	}
	if strings.Contains(text, "##") {
		text = defuseCommands.Replace(text)
	}
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, ":", `\x3a`, 1)
	}
	return text
}

// Safe returns a writer that escapes each line. A write has to hold whole lines.
func Safe(out io.Writer) io.Writer { return safeWriter{out} }

type safeWriter struct{ out io.Writer }

func (s safeWriter) Write(text []byte) (int, error) {
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		lines[i] = escape(line)
	}
	_, err := io.WriteString(s.out, strings.Join(lines, "\n"))
	return len(text), err
}

// columns is how many cells of a terminal escaped text takes.
func columns(text string) (n int) {
	for _, c := range text {
		n += runeColumns(c)
	}
	return n
}

func runeColumns(c rune) int {
	if c < utf8.RuneSelf {
		return 1
	}
	kind := width.LookupRune(c).Kind()
	if kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	if unicode.Is(unicode.Mn, c) {
		return 0
	}
	return 1
}
