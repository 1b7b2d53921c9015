// Package prose finds the literal commands and paths that Markdown instructions forbid.
package prose

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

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
	// The tree takes many times the memory of the text.
	maxRead = 512 << 10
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
	if !strings.Contains(markdown, "`") {
		return nil
	}
	// Only what decides where code spans are: lists, quotes and emphasis stay text, which keeps this linear.
	document := parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewFencedCodeBlockParser(), 1),
			util.Prioritized[parser.BlockParser](lineParser{}, 2),
		),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1)),
	).ParseStringSource(markdown)

	var bans []Ban
	for line := range document.Children() {
		for node := range line.Children() {
			code, isCode := node.(*ast.CodeSpan)
			if !isCode || code.Value.IsEmpty() {
				continue
			}
			span := source.Span{Start: code.Value.Index().Start, End: code.Value.Index().Stop}
			verb := forbiddingVerb(markdown, span)
			if verb != "" {
				bans = append(bans, Ban{verb, markdown[span.Start:span.End], file, span})
			}
		}
	}
	return bans
}

// lineParser makes a paragraph of each line, however it is indented.
type lineParser struct{}

func (lineParser) Trigger() []byte { return nil }

func (lineParser) Open(_ ast.Node, reader text.Reader, _ parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	node := ast.NewParagraph()
	if len(line) <= 2000 && slices.Contains(line, '`') {
		node.AppendSource(segment)
	}
	reader.AdvanceToEOL()
	return node, parser.NoChildren
}

func (lineParser) Continue(ast.Node, text.Reader, parser.Context) parser.State { return parser.Close }
func (lineParser) Close(ast.Node, text.Reader, parser.Context)                 {}
func (lineParser) CanInterruptParagraph() bool                                 { return true }
func (lineParser) CanAcceptIndentedLine() bool                                 { return true }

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
