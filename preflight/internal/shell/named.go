package shell

import (
	"maps"
	"slices"
	"strings"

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
	n := namer{start: dir, dir: dir, variables: maps.Clone(variables)}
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
	start, dir string
	variables  map[string]string
	depth      int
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
