package shell

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknown stands in a word for a part whose value is not known.
	unknown = "\x00"
	// Variables could double a word again and again.
	maxPathLength = 4096
	// topLevel is the command with which hooks find their checkout. Its output is kept as a variable of that name.
	topLevel = "git rev-parse --show-toplevel"
)

// Place gives the few values that are known before a command runs. An empty one is not known.
type Place struct {
	Home, Project, Root string
	// Plugin is the folder of the plugin that the command belongs to.
	Plugin string
	// Others has further variables, by their names.
	Others map[string]string
}

// Variables returns the known values by their names.
func (at Place) Variables() map[string]string {
	variables := map[string]string{
		"HOME": at.Home, "CLAUDE_PROJECT_DIR": at.Project, "CLAUDE_PLUGIN_ROOT": at.Plugin, topLevel: at.Root,
	}
	maps.Copy(variables, at.Others)
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	return variables
}

// expander works out what the words of a command stand for, at one point of its line.
type expander struct {
	dir       string
	variables map[string]string
	// guesses is true if a likely value is better than none: a pattern, a variable's default, a ~ in quotes.
	guesses bool
}

func (e *expander) expand(word *syntax.Word) string {
	if word == nil || len(word.Parts) == 0 {
		return ""
	}
	text := e.join(word.Parts, false)
	first, isLiteral := word.Parts[0].(*syntax.Lit)
	hasTilde := isLiteral && strings.HasPrefix(first.Value, "~")
	switch {
	case strings.HasPrefix(text, "~/") && (hasTilde || e.guesses):
		return e.variables["HOME"] + text[1:]
	case hasTilde && !e.guesses:
		return unknown
	}
	return text
}

func (e *expander) join(parts []syntax.WordPart, isQuoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		if text.Len() > maxLength {
			return unknown
		}
		text.WriteString(e.part(part, isQuoted))
	}
	return text.String()
}

func (e *expander) part(part syntax.WordPart, isQuoted bool) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return e.literal(part.Value, isQuoted)
	case *syntax.SglQuoted:
		if !part.Dollar || e.guesses {
			return part.Value
		}
	case *syntax.DblQuoted:
		return e.join(part.Parts, true)
	case *syntax.ParamExp:
		return e.parameter(part)
	case *syntax.CmdSubst:
		return e.output(part)
	}
	return unknown
}

var (
	unescaper       = strings.NewReplacer(`\\`, `\`, `\`, "")
	quotedUnescaper = strings.NewReplacer(`\\`, `\`, `\$`, "$", `\"`, `"`, "\\`", "`")
)

func (e *expander) literal(text string, isQuoted bool) string {
	switch {
	case e.guesses:
	case isQuoted:
		return quotedUnescaper.Replace(text)
	case strings.ContainsAny(text, "*?[{"):
		return unknown
	}
	return unescaper.Replace(text)
}

func (e *expander) parameter(p *syntax.ParamExp) string {
	switch {
	case p.Param == nil, p.Excl, p.Length, p.Index != nil, p.Slice != nil, p.Repl != nil:
		return unknown
	case p.Exp == nil:
		return e.variable(p.Param.Value, "")
	case strings.ContainsAny(p.Exp.Op.String(), "-="):
		return e.variable(p.Param.Value, e.expand(p.Exp.Word))
	}
	return unknown
}

func (e *expander) variable(name, fallback string) string {
	value, isKnown := e.variables[name]
	switch {
	case name == "PWD":
		return e.dir
	case isKnown && len(value) <= maxPathLength:
		return value
	case fallback != "" && e.guesses:
		return fallback
	}
	return unknown
}

// output knows the two commands with which hooks find their project.
func (e *expander) output(substitution *syntax.CmdSubst) string {
	var printed strings.Builder
	if substitution.End().Offset()-substitution.Pos().Offset() < 200 {
		_ = syntax.NewPrinter().Print(&printed, substitution) // A builder takes everything.
	}
	command := strings.Trim(printed.String(), "$()`")
	switch {
	case command == "pwd" && e.guesses:
		return e.dir
	case command == topLevel, strings.HasPrefix(command, topLevel) && e.guesses:
		return e.variable(topLevel, "")
	}
	return unknown
}
