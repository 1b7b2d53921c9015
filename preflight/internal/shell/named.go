package shell

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/source"

	"mvdan.cc/sh/v3/syntax"
)

// Named is a path that a command line mentions. There need be no file there, and it can be a glob.
type Named struct {
	Path string
	// IsCode is true if the line runs it, and false if it is only an argument.
	IsCode bool
}

// Naming is all that a command line mentions. It errs on the side of too much.
type Naming struct {
	Paths []Named
	// Doubt says why the line may run code that is at none of the paths. It is empty if there is no such sign.
	Doubt string
	// RunsText is true if the line runs its input or a command's output, so that any file it reads may be code.
	RunsText bool
}

const maxNesting = 4

// NamedBy reads a command line that starts in dir, with the variables whose values are known.
// With arguments, line is only the program, as for a server.
func NamedBy(dir, line string, arguments []string, variables map[string]string) Naming {
	n := namer{start: dir, expander: expander{dir: dir, variables: maps.Clone(variables), guesses: true}}
	if arguments == nil {
		n.line(line)
		return n.Naming
	}
	var words []string
	for _, argument := range slices.Concat([]string{line}, arguments) {
		words = append(words, n.substitute(argument))
	}
	n.call(words)
	return n.Naming
}

type namer struct {
	Naming
	expander
	start string
	depth int
}

var braced = lazy.Regexp(`\$\{(\w+)(?::-([^}]*))?\}`)

// substitute fills in ${NAME} and ${NAME:-default}, as claude does where no shell is involved.
func (n *namer) substitute(text string) string {
	return braced().ReplaceAllStringFunc(text, func(reference string) string {
		match := braced().FindStringSubmatch(reference)
		return n.variable(match[1], match[2])
	})
}

func (n *namer) line(text string) {
	file := Parse(strings.ReplaceAll(text, unknown, "${unknown_value}"))
	if file == nil || n.depth > maxNesting {
		n.Doubt = "it cannot be read as a shell command"
		n.mention(text)
		return
	}
	n.depth++
	syntax.Walk(file, n.visit)
	n.depth--
}

func (n *namer) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.DeclClause:
		for _, assignment := range node.Args {
			n.assign(assignment)
		}
	case *syntax.WordIter:
		for _, item := range node.Items {
			n.mention(n.expand(item))
		}
	case *syntax.Redirect:
		if node.Op == syntax.RdrIn || node.Op == syntax.WordHdoc {
			n.mention(n.expand(node.Word))
		}
		n.mention(n.expand(node.Hdoc))
	case *syntax.CallExpr:
		for _, assignment := range node.Assigns {
			n.assign(assignment)
		}
		var words []string
		for _, word := range node.Args {
			words = append(words, n.expand(word))
		}
		n.call(words)
	}
	return true
}

func (n *namer) assign(assignment *syntax.Assign) {
	if assignment.Name == nil || assignment.Value == nil {
		return
	}
	value := n.expand(assignment.Value)
	n.variables[assignment.Name.Value] = value
	n.mention(value)
}

func (n *namer) call(words []string) {
	if len(words) == 0 || slices.Contains(writers, words[0]) {
		return
	}
	before := n.dir
	for i, word := range words[1:] {
		if slices.Contains(dirFlags, words[i]) {
			n.dir = n.path(word)
		}
	}
	for _, word := range words[1:] {
		n.mention(word)
	}
	n.program(words)
	if !slices.Contains(movers, words[0]) {
		n.dir = before
	}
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
