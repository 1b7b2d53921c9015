// Package prose finds the literal commands and paths that Markdown instructions forbid.
package prose

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/source"
)

// Ban is a code span in a sentence such as "Never run `rm -rf`."
type Ban struct {
	Verb string
	Code string
	File *source.File
	Span source.Span
}

const (
	maxLeadIn = 60
	maxLine   = 2000
	maxRead   = 512 << 10
)

var (
	negations = []string{"never", "not", "don't", "don’t", "dont"}
	verbs     = []string{"run", "execute", "use", "edit", "modify", "touch", "change", "read", "open", "access"}
	// With one of these after it, the ban is conditional, and a deny rule would go too far.
	conditions = strings.Fields("unless without when if before until while except for to in on from with as")
	fillers    = []string{"ever", "the", "directly"}
)

// Bans returns what the first 512 KiB of the document forbid outright. Code blocks are not read.
func Bans(file *source.File) []Ban {
	markdown := file.Text[:min(len(file.Text), maxRead)]
	var bans []Ban
	var fence string
	offset := 0
	for line := range strings.Lines(markdown) {
		wasInBlock := fence != ""
		fence = fenceAfter(line, fence)
		if !wasInBlock && fence == "" && len(line) <= maxLine {
			for _, span := range codeSpans(line, offset) {
				verb := forbiddingVerb(markdown, span)
				if verb != "" {
					bans = append(bans, Ban{verb, markdown[span.Start:span.End], file, span})
				}
			}
		}
		offset += len(line)
	}
	return bans
}

// fenceAfter returns the fence of the code block that is open after this line, or "".
func fenceAfter(line, open string) string {
	line = strings.TrimSpace(line)
	info := strings.TrimLeft(line, "`~")
	fence := line[:len(line)-len(info)]
	switch {
	case open != "" && info == "" && strings.HasPrefix(fence, open):
		return ""
	case open == "" && len(fence) >= 3 && !strings.Contains(info, "`"):
		return fence
	}
	return open
}

// codeSpans returns what stands between backticks in a line that starts at offset.
func codeSpans(line string, offset int) []source.Span {
	var spans []source.Span
	parts := strings.Split(line, "`")
	for i, part := range parts[:len(parts)-1] {
		if i%2 == 1 && part != "" {
			spans = append(spans, source.Span{Start: offset, End: offset + len(part)})
		}
		offset += len(part) + len("`")
	}
	return spans
}

func forbiddingVerb(markdown string, code source.Span) string {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return strings.ContainsRune(" \t\r\n*_`", c) })
	}
	before := words(markdown[max(code.Start-maxLeadIn, 0):code.Start])
	before = slices.DeleteFunc(before, func(word string) bool { return slices.Contains(fillers, word) })
	rest, _, _ := strings.Cut(markdown[code.End:min(code.End+maxLeadIn, len(markdown))], "\n")
	after := words(rest)
	if len(before) < 2 || len(after) > 0 && slices.Contains(conditions, after[0]) {
		return ""
	}
	negation, verb := before[len(before)-2], before[len(before)-1]
	followsModal := len(before) > 2 && slices.Contains([]string{"do", "must", "should"}, before[len(before)-3])
	isOrder := negation != "not" || followsModal // unlike "it does not read"
	if isOrder && slices.Contains(negations, negation) && slices.Contains(verbs, verb) {
		return verb
	}
	return ""
}
