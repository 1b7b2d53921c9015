package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/source"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknown stands in a word for a part whose value is not known.
	unknown = "\x00"
	// Variables could double a word again and again.
	maxPathLength = 4096
	// TopLevel is the variable that stands for the output of `git rev-parse --show-toplevel`.
	TopLevel = "git rev-parse --show-toplevel"
)

var braced = lazy.Regexp(`\$\{(\w+)(?::-([^}]*))?\}`)

// substitute fills in ${NAME} and ${NAME:-default}, as claude does where no shell is involved.
func (n *namer) substitute(text string) string {
	return braced().ReplaceAllStringFunc(text, func(reference string) string {
		match := braced().FindStringSubmatch(reference)
		return n.variable(match[1], match[2])
	})
}

func (n *namer) variable(name, fallback string) string {
	value, isKnown := n.variables[name]
	switch {
	case name == "PWD":
		return n.dir
	case isKnown && len(value) <= maxPathLength:
		return value
	case fallback != "":
		return fallback
	}
	return unknown
}

func (n *namer) assign(assignment *syntax.Assign) {
	if assignment.Name == nil || assignment.Value == nil {
		return
	}
	value := n.expand(assignment.Value)
	n.variables[assignment.Name.Value] = value
	n.mention(value)
}

func (n *namer) expand(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	text := n.expandParts(word.Parts)
	if strings.HasPrefix(text, "~/") {
		return n.variables["HOME"] + text[1:]
	}
	return text
}

func (n *namer) expandParts(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		if text.Len() > maxLength {
			return unknown
		}
		text.WriteString(n.expandPart(part))
	}
	return text.String()
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\`, "")

func (n *namer) expandPart(part syntax.WordPart) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescaper.Replace(part.Value)
	case *syntax.SglQuoted:
		return part.Value
	case *syntax.DblQuoted:
		return n.expandParts(part.Parts)
	case *syntax.ParamExp:
		return n.expandParameter(part)
	case *syntax.CmdSubst:
		return n.expandOutput(part)
	}
	return unknown
}

func (n *namer) expandParameter(p *syntax.ParamExp) string {
	switch {
	case p.Param == nil, p.Excl, p.Length, p.Index != nil, p.Slice != nil, p.Repl != nil:
		return unknown
	case p.Exp == nil:
		return n.variable(p.Param.Value, "")
	case strings.ContainsAny(p.Exp.Op.String(), "-="):
		return n.variable(p.Param.Value, n.expand(p.Exp.Word))
	}
	return unknown
}

// expandOutput knows the two commands with which hooks find their project.
func (n *namer) expandOutput(substitution *syntax.CmdSubst) string {
	var printed strings.Builder
	if substitution.End().Offset()-substitution.Pos().Offset() < 200 {
		_ = syntax.NewPrinter().Print(&printed, substitution) // A builder takes everything.
	}
	switch command := strings.Trim(printed.String(), "$()`"); {
	case command == "pwd":
		return n.dir
	case strings.HasPrefix(command, TopLevel):
		return n.variable(TopLevel, "")
	}
	return unknown
}

func (n *namer) path(word string) string {
	if len(word) > maxPathLength || len(n.dir) > maxPathLength {
		return unknown
	}
	return source.Resolve(n.dir, word)
}

// code adds a word that is run.
func (n *namer) code(word string) {
	if strings.Contains(n.path(word), unknown) {
		n.Doubt, n.RunsText = "the name of what it runs is known only when it runs", true
	}
	n.add(true, word)
	n.mention(word)
}

// mention adds a word and its pieces, as in --config=a.json, -fa.awk or require('./a.js').
func (n *namer) mention(word string) {
	pieces := strings.FieldsFunc(word, func(char rune) bool { return strings.ContainsRune(" \t\n\"'=(),;:@<|&", char) })
	if len(word) > len("-f") && hasShortFlag(word[:len("-f")], "cfr") {
		pieces = append(pieces, word[len("-f"):])
	}
	// A star alone is as likely a pattern of case or of a regular expression as it is all files.
	isStar := func(piece string) bool { return piece == "*" || piece == ".*" }
	n.add(false, slices.DeleteFunc(append(pieces, word), isStar)...)
}

// add also tries each word from where the line started, since a cd may have been in a subshell.
func (n *namer) add(isCode bool, words ...string) {
	for _, word := range words {
		path := n.path(word)
		if word == "" || strings.Contains(path, unknown) {
			continue
		}
		n.Paths = append(n.Paths, Named{path, isCode})
		if n.dir != n.start && !filepath.IsAbs(word) {
			n.Paths = append(n.Paths, Named{Path: filepath.Join(n.start, word)})
		}
	}
}
