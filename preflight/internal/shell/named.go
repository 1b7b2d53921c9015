package shell

import (
	"maps"
	"path/filepath"
	"regexp"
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
}

var (
	shellName       = regexp.MustCompile(`^(?:ba|z|da|k)?sh$`)
	interpreterName = regexp.MustCompile(`^(?:\.|source|python[\d.]*|node|tsx|ts-node|ruby|perl|php|pwsh|lua)$`)
	shellTextFlag   = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	inlineFlags     = strings.Fields("-c -e -p -E --eval -Command")
	dirFlags        = strings.Fields("-C --directory --cwd --prefix --project")
	// wrappers run the command that follows them.
	wrappers = strings.Fields("env exec command nohup nice time timeout sudo xargs")
	// runners find their code in a file or a package that the line does not name.
	runners = strings.Fields("make just task npm npx pnpm pnpx yarn bun bunx deno uv uvx pipx poetry go cargo docker")
	// writers do not read the files that they are given.
	writers = strings.Fields("echo printf touch tee rm mkdir")
)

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
	file := parse(text)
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
	if words[0] != "cd" {
		n.dir = before
	}
}

// program finds the code that a call runs.
func (n *namer) program(words []string) {
	name, rest := filepath.Base(words[0]), words[1:]
	if strings.ContainsAny(words[0], "/"+unknown) {
		n.code(words[0])
	}
	for _, dir := range filepath.SplitList(n.variables["PATH"]) {
		n.add(false, filepath.Join(dir, words[0]))
	}
	switch {
	case name == "cd" && len(rest) > 0:
		n.dir = n.path(rest[len(rest)-1])
	case name == "eval":
		n.line(strings.Join(rest, " "))
	case shellName.MatchString(name), interpreterName.MatchString(name):
		n.interpreter(name, rest)
	case slices.Contains(runners, name), slices.Contains(wrappers, name):
		if slices.Contains(runners, name) {
			n.Doubt = name + " decides what runs"
		}
		next := slices.IndexFunc(rest, isProgram)
		if next >= 0 {
			n.program(rest[next:])
		}
	}
}

func isProgram(word string) bool {
	name := filepath.Base(word)
	isKnown := shellName.MatchString(name) || interpreterName.MatchString(name) || slices.Contains(runners, name)
	return word != "." && !strings.Contains(word, "=") && (isKnown || strings.ContainsAny(word, "/"+unknown))
}

func (n *namer) interpreter(name string, arguments []string) {
	isShell := shellName.MatchString(name)
	for i, argument := range arguments {
		previous := name
		if i > 0 {
			previous = arguments[i-1]
		}
		module, isModule := strings.CutPrefix(strings.TrimPrefix(previous, name)+argument, "-m")
		switch {
		case isModule && module != "" && strings.HasPrefix(name, "python"):
			n.module(module)
		case strings.HasPrefix(argument, "-"), previous == "-o":
			continue
		case isShell && slices.ContainsFunc(arguments[:i], shellTextFlag.MatchString):
			n.line(argument)
		case !isShell && slices.Contains(inlineFlags, previous):
			n.Doubt = "its inline code can load more"
		default:
			n.code(argument)
			n.add(true, argument+".js", argument+"/index.js", argument+"/__main__.py")
		}
		return
	}
	n.Doubt = name + " reads its code from its input"
}

// module adds the files that `python -m` runs.
func (n *namer) module(name string) {
	path := ""
	for part := range strings.SplitSeq(name, ".") {
		path = filepath.Join(path, part)
		n.add(true, path+"/__init__.py")
	}
	n.code(path + ".py")
	n.add(true, path+"/__main__.py")
}
