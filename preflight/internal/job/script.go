package job

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"claude-preflight/preflight/internal/shell"
	"claude-preflight/probe"
)

// maxScript is the longest argument that Linux passes on.
const maxScript = 128 << 10

// enterShell returns the words of `sh -c SCRIPT` if the script is one plain command, and otherwise nil.
func (c *Command) enterShell(options []option, rest []word) []word {
	script := rest[0]
	call, redirects := plainCall(script.text)
	if call == nil || !slices.Contains(options, option{name: "-c"}) {
		return nil
	}
	scope := &variables{env: slices.Clone(c.Env), params: textsOf(rest[1:])}
	config := &expand.Config{Env: scope}

	var words []word
	for _, arg := range call.Args {
		fields, err := expand.Fields(config, arg)
		if err != nil {
			return nil
		}
		for _, field := range fields {
			words = append(words, word{text: field})
		}
		if len(fields) == 1 {
			words[len(words)-1].replace = replacerIn(script, arg)
		}
	}
	// As in a shell, an assignment counts for those after it, and not for the words.
	for _, assignment := range call.Assigns {
		value, err := expand.Literal(config, assignment.Value)
		if err != nil || assignment.Append || assignment.Array != nil {
			return nil
		}
		scope.env = append(scope.env, assignment.Name.Value+"="+value)
	}
	c.Env = scope.env
	c.IsRedirected = c.IsRedirected || slices.ContainsFunc(redirects, sendsOutputToFile)
	if len(words) > 1 && (words[0].text == "exec" || words[0].text == "command") {
		return words[1:]
	}
	return words
}

// plainCall returns a script's only command, if its words are known without running anything.
func plainCall(script string) (*syntax.CallExpr, []*syntax.Redirect) {
	// Brackets are counted first, since the parser recurses on each.
	if len(script) > maxScript || strings.Count(script, "(")+strings.Count(script, "{") > 1000 {
		return nil, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, nil
	}
	call, isPlain := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isPlain {
		return nil, nil
	}
	for node := range syntax.Preorder(call) {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			return nil, nil
		case *syntax.ParamExp:
			if node.Param == nil || node.Index != nil || node.Slice != nil || node.Repl != nil || node.Excl {
				return nil, nil
			}
		}
	}
	return call, file.Stmts[0].Redirs
}

func sendsOutputToFile(r *syntax.Redirect) bool {
	toFile := []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll}
	isOfOutput := r.N == nil || r.N.Value == "1"
	target := r.Word.Lit()
	mayBeTerminal := strings.HasPrefix(target, "/dev/") && target != "/dev/null"
	return isOfOutput && slices.Contains(toFile, r.Op) && !mayBeTerminal
}

func replacerIn(script word, arg *syntax.Word) func(string) []string {
	if script.replace == nil {
		return nil
	}
	before, after := script.text[:arg.Pos().Offset()], script.text[arg.End().Offset():]
	return func(text string) []string { return script.replace(before + shell.Quote(text) + after) }
}

// variables are what a script can expand. The params start with $0.
type variables struct {
	env    []string
	params []string
}

func (v *variables) Get(name string) expand.Variable {
	if name == "@" || name == "*" {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: v.params[min(1, len(v.params)):]}
	}
	value, isSet := probe.Getenv(v.env, name), slices.ContainsFunc(v.env, sets(name))
	if n, err := strconv.Atoi(name); err == nil && n >= 0 && n < len(v.params) {
		value, isSet = v.params[n], true
	}
	if !isSet {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (*variables) Each(func(string, expand.Variable) bool) {}
