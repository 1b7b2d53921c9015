package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/source"
)

// Need is a call of a program that a hook makes every time, and has no fallback for.
type Need struct {
	Call
	// Decides is true if the hook's exit status is this call's.
	Decides bool
	// Anchored is true if the hook itself has changed to a fixed directory.
	Anchored bool
	// Split has the words that an unquoted variable breaks at a space.
	Split []string
}

// adapts finds the signs of a line that looks for its programs first, or changes where they are found.
var adapts = lazy.Regexp(`\b(?:command +-[vV]|which|type|hash|source|eval|alias|trap|function|pushd)\s|` +
	`(?:\[|test) +(?:! +)?-[xferds] |\b(?:PATH|HOME|BASH_ENV|CLAUDE_\w+_(?:DIR|ROOT))\+?=|\(\)|(?:^|[;&|\n])\s*\.\s`)

var builtins = strings.Fields(`: . [ break builtin cd command continue disown echo exec exit false getopts jobs kill
	mapfile popd printf pwd read readarray return set shift shopt test times true ulimit umask unalias unset wait`)

// maxDepth bounds the work on nested commands.
const maxDepth = 8

// Needs returns the programs without which a hook cannot work. When in doubt, it leaves one out.
func Needs(handler *jsontree.Node, at Place) []Need {
	if handler.Get("args") == nil {
		return LineNeeds(handler.Get("command").Str(), at)
	}
	call := Call{Dir: at.Project, IsDirect: true}
	for _, node := range slices.Concat([]*jsontree.Node{handler.Get("command")}, handler.Get("args").Items()) {
		word := strings.ReplaceAll(node.Str(), "${CLAUDE_PROJECT_DIR}", at.Project)
		if at.Plugin != "" {
			word = strings.ReplaceAll(word, "${CLAUDE_PLUGIN_ROOT}", at.Plugin)
		}
		if strings.Contains(word, "${") {
			word = ""
		}
		call.Words = append(call.Words, word)
	}
	return []Need{{Call: call, Decides: true}}
}

// LineNeeds is Needs for a hook that is a line of shell.
func LineNeeds(line string, at Place) []Need {
	walk := needWalk{expander: expander{dir: at.Project, variables: at.Variables()}}
	walk.line(line, true)
	return walk.needs
}

type needWalk struct {
	// Its dir is empty once the line has changed to a directory that is not known.
	expander
	anchored bool
	depth    int
	needs    []Need
}

func (w *needWalk) line(line string, decides bool) {
	file := Parse(line)
	if file != nil && !adapts().MatchString(line) {
		w.statements(file.Stmts, decides)
	}
}

// statements lets the last one decide only if nothing before it can end the hook or answer for it.
func (w *needWalk) statements(statements []*syntax.Stmt, decides bool) {
	if w.depth == maxDepth {
		return
	}
	w.depth++
	defer func() { w.depth-- }()
	for i, statement := range statements {
		w.statement(statement, decides && i == len(statements)-1)
		decides = decides && (isCd(statement) || isAssignment(statement))
		if !isCd(statement) && mayChangeDir(statement) {
			w.dir = ""
		}
	}
}

func (w *needWalk) statement(statement *syntax.Stmt, decides bool) {
	decides = decides && !statement.Negated && !statement.Background
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		w.call(command, decides)
	case *syntax.IfClause:
		w.statements(command.Cond, false)
	case *syntax.BinaryCmd:
		w.joined(command, decides)
	}
}

func (w *needWalk) joined(command *syntax.BinaryCmd, decides bool) {
	_, isSingle := command.X.Cmd.(*syntax.CallExpr)
	if command.Op == syntax.OrStmt && isSingle {
		return // What follows is its fallback.
	}
	w.statement(command.X, false)
	if command.Op == syntax.Pipe || command.Op == syntax.AndStmt && isCd(command.X) {
		w.statement(command.Y, decides)
	}
}

func (w *needWalk) call(call *syntax.CallExpr, decides bool) {
	for _, assign := range call.Assigns {
		if assign.Value != nil {
			w.substitutions(assign.Value.Parts)
		}
	}
	words := w.values(call.Args)
	if len(words) > 1 && words[0] == "exec" {
		words = words[1:]
	}
	if len(words) > 2 && words[0] == "timeout" && words[1] != "" && !strings.HasPrefix(words[1], "-") {
		words = words[2:]
	}
	switch {
	case len(words) == 0 || w.dir == "":
	case words[0] == "cd":
		w.changeDir(words[1:])
	case Call{Words: words}.RunsLine() && !strings.Contains(words[0], "/"):
		w.line(words[2], decides)
	case !slices.Contains(builtins, words[0]) && !strings.HasPrefix(words[0], "-"):
		need := Need{Call: Call{Words: words, Dir: w.dir}, Decides: decides, Anchored: w.anchored}
		need.Split = w.values(slices.DeleteFunc(slices.Clone(call.Args), w.staysWhole))
		w.needs = append(w.needs, need)
	}
}

// values leaves a word empty if any part of it is not known.
func (w *needWalk) values(words []*syntax.Word) []string {
	values := make([]string, len(words))
	for i, word := range words {
		value := w.expand(word)
		if !strings.Contains(value, unknown) {
			values[i] = value
		}
	}
	return values
}

// staysWhole is false if a variable outside quotes breaks the word in two.
func (w *needWalk) staysWhole(word *syntax.Word) bool {
	return !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		switch part.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			return strings.ContainsAny(w.part(part, false), " \t\n")
		}
		return false
	})
}

func (w *needWalk) substitutions(parts []syntax.WordPart) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.CmdSubst:
			w.statements(part.Stmts, false)
		case *syntax.DblQuoted:
			w.substitutions(part.Parts)
		}
	}
}

func (w *needWalk) changeDir(args []string) {
	if len(args) != 1 || args[0] == "" || args[0] == "-" {
		w.dir = ""
		return
	}
	w.dir = source.Resolve(w.dir, args[0])
	w.anchored = w.anchored || filepath.IsAbs(args[0])
}

func isCd(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "cd"
}

func isAssignment(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 0
}

// mayChangeDir reports whether there is a cd anywhere in the statement.
func mayChangeDir(statement *syntax.Stmt) bool {
	for node := range syntax.Preorder(statement) {
		if inner, ok := node.(*syntax.Stmt); ok && isCd(inner) {
			return true
		}
	}
	return false
}
