// Package rule parses permission rules, and tells when one certainly covers another.
package rule

import (
	"cmp"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
)

// Rule is "Tool" or "Tool(specifier)".
type Rule struct {
	Text string // as written
	// Tool is the name as written, even if it is no tool's.
	Tool string
	// Spec is unescaped. It is empty for a rule on the whole tool, "Tool(*)" included.
	Spec string
	// RawSpec is all that stands between the parentheses.
	RawSpec string
	Flaw    Flaw
}

// Flaw is a fault in a rule's shape.
type Flaw int

// The flaws. All of them stop a rule from matching.
const (
	Sound Flaw = iota
	Unclosed
	TextAfter
	EmptySpec
	NoTool
)

var unescape = strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`)

// Parse never fails: a malformed rule has a Flaw.
func Parse(text string) Rule {
	open, end := -1, -1
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '(' && open < 0:
			open = i
		case text[i] == ')' && open >= 0:
			end = i
		}
	}
	r := Rule{Text: text, Tool: text}
	switch {
	case open < 0:
	case end < 0:
		r.Tool, r.RawSpec, r.Flaw = text[:open], text[open+1:], Unclosed
	case end < len(text)-1:
		r.Tool, r.RawSpec, r.Flaw = text[:open], text[open+1:end], TextAfter
	case end == open+1:
		r.Tool, r.Flaw = text[:open], EmptySpec
	default:
		r.Tool, r.RawSpec = text[:open], text[open+1:end]
	}
	if strings.TrimSpace(r.Tool) == "" {
		r.Flaw = NoTool
	}
	r.Spec = r.RawSpec
	if r.Spec == "*" {
		r.Spec = ""
	} else if strings.Contains(r.Spec, `\`) {
		r.Spec = unescape.Replace(r.Spec)
	}
	return r
}

// IsMalformed reports whether the rule's look is enough to explain why claude skips it.
func (r Rule) IsMalformed() bool {
	if r.Flaw != Sound {
		return true
	}
	return r.Tool[0] >= 'a' && r.Tool[0] <= 'z' && !strings.Contains(r.Tool, "_")
}

// Format writes a rule from its parts.
func Format(tool, rawSpec string) string {
	if rawSpec == "" {
		return tool
	}
	return tool + "(" + rawSpec + ")"
}

// Key is the same for a rule as written and as claude lists it.
func (r Rule) Key() string {
	if r.Flaw != Sound {
		return r.Text
	}
	return Format(r.CurrentTool(), r.Spec)
}

// CurrentTool is the tool's name after any renaming.
func (r Rule) CurrentTool() string { return cmp.Or(claudecode.RenamedTools[r.Tool], r.Tool) }

// IsPath reports whether the rule is one that file access is checked against.
func (r Rule) IsPath() bool { return (r.Tool == "Read" || r.Tool == "Edit") && r.Spec != "" }

// IsMCP reports whether the rule names an MCP server or tool.
func (r Rule) IsMCP() bool { return strings.HasPrefix(r.Tool, "mcp__") }

// SplitMCP takes "mcp__db__query" apart where claude does, at the first double underscore after the prefix.
// Both parts are empty for a name that is not an MCP server's or tool's.
func SplitMCP(name string) (server, tool string, isMCP bool) {
	rest, isMCP := strings.CutPrefix(name, "mcp__")
	if isMCP {
		server, tool, _ = strings.Cut(rest, "__")
	}
	return server, tool, isMCP
}

// Split separates a list as flags and frontmatter give it: at commas and spaces outside parentheses.
func Split(list string) []string {
	depth := 0
	return strings.FieldsFunc(list, func(c rune) bool {
		switch c {
		case '(':
			depth++
		case ')':
			depth = max(depth-1, 0)
		}
		return depth == 0 && strings.ContainsRune(", \t\r\n", c)
	})
}

// NeedsExactAllow reports whether the rule is for a command that claude, in some forms, approves only by an exact rule.
func (r Rule) NeedsExactAllow() bool {
	command, _, _ := strings.Cut(r.Spec, " ")
	return r.Tool == "Bash" && slices.Contains(claudecode.ExactAllowCommands, command)
}
