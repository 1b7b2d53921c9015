package project

import (
	"iter"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/lazy"
)

// mention is an "@path" in Markdown.
type mention struct {
	// start is the offset of the word.
	start int
	word  string
}

var (
	frontmatter = lazy.Regexp(`(?s)\A---\s*\n.*?\n---`)
	fence       = lazy.Regexp("^[ \t>]*(?:[-*+] +)?(```+|~~~+)[^`]*$")
	listItem    = lazy.Regexp(`^ {0,3}(?:[-*+]|\d+[.)])\s`)
	// The first two branches are a comment and a code span, in which nothing is imported.
	inlineToken = lazy.Regexp(`(?sm)<!--.*?(?:-->|\z)|` + "`+(?:\n?[^`\n])+`+|" +
		`(?:^|[\s*\[>]|\b_)@((?:\\ |[^\s\\*<\]` + "`])+)")
)

// mentions yields the words after an "@" outside frontmatter, code and comments.
// A full Markdown parser would take more than linear time on some files.
func mentions(markdown string) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		if !strings.Contains(markdown, "@") {
			return
		}
		rest := withoutBlocks(markdown)
		for {
			match := inlineToken().FindStringSubmatchIndex(rest)
			if match == nil {
				return
			}
			offset := len(markdown) - len(rest)
			if match[2] >= 0 && !yield(mention{offset + match[2], rest[match[2]:match[3]]}) {
				return
			}
			rest = rest[match[1]:]
		}
	}
}

// withoutBlocks puts empty lines in the place of frontmatter and code blocks, so that offsets stay as they are.
func withoutBlocks(markdown string) string {
	var kept strings.Builder
	bodyStart := len(frontmatter().FindString(markdown))
	kept.WriteString(strings.Repeat("\n", bodyStart))

	var openFence string
	var inList, inParagraph bool
	for line := range strings.Lines(markdown[bodyStart:]) {
		isBlank := strings.TrimSpace(line) == ""
		isIndented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		marks := fence().FindStringSubmatch(line)
		isCode := openFence != "" || marks != nil || isIndented && !inParagraph && !inList
		switch {
		case marks != nil && openFence == "":
			openFence = marks[1]
		case marks != nil && strings.HasPrefix(marks[1], openFence):
			openFence = ""
		case !isCode && !isBlank:
			inList = listItem().MatchString(line) || inList && (inParagraph || line[0] == ' ' || line[0] == '\t')
		}
		inParagraph = !isCode && !isBlank && line[0] != '#'
		if isCode || isBlank {
			line = strings.Repeat("\n", len(line))
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// names returns the paths that a release tries for the mention.
func (m mention) names(version claudecode.Version) []string {
	name, _, _ := strings.Cut(strings.ReplaceAll(m.word, `\ `, " "), "#")
	if version.Has(claudecode.ImportBeforePunctuation) {
		return slices.Compact([]string{name, strings.TrimRight(name, ".,;:!?)")})
	}
	return []string{name}
}
