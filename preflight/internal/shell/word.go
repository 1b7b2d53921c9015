package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (at Place) values(words []*syntax.Word) []string {
	var values []string
	for _, word := range words {
		values = append(values, at.value(word))
	}
	return values
}

// value returns what a word stands for, or "" if that is not known before it runs.
func (at Place) value(word *syntax.Word) string {
	text, known := at.join(word.Parts, false)
	if !known {
		return ""
	}
	if first, ok := word.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		if !strings.HasPrefix(text, "~/") {
			return ""
		}
		return at.Home + text[1:]
	}
	return text
}

func (at Place) join(parts []syntax.WordPart, quoted bool) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		var value string
		var known bool
		switch part := part.(type) {
		case *syntax.Lit:
			isPattern := !quoted && strings.ContainsAny(part.Value, "*?[{")
			value, known = unescape(part.Value, quoted), !isPattern
		case *syntax.SglQuoted:
			value, known = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			value, known = at.join(part.Parts, true)
		default:
			value = at.expansion(part)
			known = value != ""
		}
		if !known {
			return "", false
		}
		text.WriteString(value)
	}
	return text.String(), true
}

var quotedUnescaper = strings.NewReplacer(`\\`, `\`, `\$`, "$", `\"`, `"`, "\\`", "`")

func unescape(text string, quoted bool) string {
	if quoted {
		return quotedUnescaper.Replace(text)
	}
	return unescaper.Replace(text)
}

func (at Place) expansion(part syntax.WordPart) string {
	var printed strings.Builder
	if part.End().Offset()-part.Pos().Offset() > 200 || syntax.NewPrinter().Print(&printed, part) != nil {
		return ""
	}
	name, _, _ := strings.Cut(strings.Trim(printed.String(), "${}"), ":-")
	switch name {
	case "CLAUDE_PROJECT_DIR", "PWD":
		return at.Project
	case "CLAUDE_PLUGIN_ROOT":
		return at.Plugin
	case "HOME":
		return at.Home
	case "(git rev-parse --show-toplevel)":
		return at.Root
	}
	return ""
}

// splits reports whether a variable outside quotes breaks the word in two.
func (at Place) splits(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		switch part.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			return strings.ContainsAny(at.expansion(part), " \t\n")
		}
		return false
	})
}
