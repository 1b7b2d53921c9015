package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

const unmatchableID = "unmatchable-rule"

var unmatchableRule = Check{
	ID:  unmatchableID,
	Doc: "A rule is written so that no call can match it",
	Judge: func(p *Pass, e *settings.Entry) *defect {
		for _, judge := range []func(*Pass, *settings.Entry) *defect{badShape, badTool, badParameter, badCommand, badPath, badDomain} {
			if d := judge(p, e); d != nil {
				return d
			}
		}
		return nil
	},
}

// unknownTool comes after claude's own warning, which knows better.
var unknownTool = Check{
	ID: unmatchableID,
	Run: func(p *Pass) {
		for _, row := range p.rows() {
			if p.Said == nil && row.List != settings.Directory && !claudecode.IsTool(row.Tool) && !strings.ContainsAny(row.Tool, "_*") {
				p.report(row.Node, finding.Finding{
					Severity: finding.Note, Location: row.Locate(), Subject: row.Text, Message: "this tool is not one that we know",
					Fix: "If it is not new in Claude Code, the rule matches nothing.",
				})
			}
		}
	},
}

func badShape(_ *Pass, e *settings.Entry) *defect {
	switch {
	case !e.Node.Is(jsontree.String):
		return dead(`A rule is a string, such as "Bash(git push *)".`)
	case e.Flaw == rule.NoTool:
		return dead("A rule starts with the name of a tool.")
	case isProse(e.Text):
		return doubt("JSON has no comments, so claude takes this for a rule. Remove it.")
	case e.Flaw == rule.Unclosed:
		return dead("The parenthesis is not closed.", e.Text+")")
	case e.Flaw == rule.EmptySpec:
		return dead("Nothing stands between the parentheses.", e.Tool)
	case e.Flaw != rule.TextAfter:
		return nil
	}
	const why = "Nothing may follow the closing parenthesis."
	switch after := strings.TrimSpace(e.Text[len(e.Tool)+len(e.RawSpec)+2:]); {
	case after == "" || after == "*" && strings.HasSuffix(e.RawSpec, "*"):
		return dead(why, rule.Format(e.Tool, e.RawSpec))
	case after == "*" || after == ":*":
		return dead(why, rule.Format(e.Tool, e.RawSpec+after))
	}
	return dead(why)
}

// isProse spots the headings that people put between rules. Nothing is lost with them.
func isProse(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "#/=-") == 0 && !strings.Contains(text, "*") || strings.HasPrefix(text, "// ")
}

func badTool(p *Pass, e *settings.Entry) *defect {
	if tool, rest, ok := strings.Cut(e.Tool, ":"); ok && claudecode.IsTool(tool) && e.RawSpec == "" {
		if rest = strings.TrimSpace(rest); rest == "*" {
			rest = ""
		}
		return dead("What a rule matches goes between parentheses, not after a colon.", rule.Format(tool, rest))
	}
	switch server, _, _ := strings.Cut(strings.TrimPrefix(e.Tool, "mcp__"), "__"); {
	case claudecode.IsTool(e.Tool):
		return nil
	case !e.Restricts && strings.Contains(e.Tool, "*") && (!e.IsMCP() || strings.Contains(server, "*")):
		return dead("An allow rule takes a wildcard only after mcp__<server>__. Name the tool or the server.")
	case e.IsMCP() && strings.ContainsAny(e.Tool, ". "):
		return dead("In the name of an MCP tool, dots and spaces become underscores.",
			rule.Format(strings.NewReplacer(".", "_", " ", "_").Replace(strings.TrimSpace(e.Tool)), e.RawSpec))
	case e.IsMCP() || strings.Contains(e.Tool, "*"):
		return nil
	}
	meant := likelyMeant(e.Tool, claudecode.Tools)
	if meant == "" {
		return nil
	}
	d := dead("No tool has exactly this name.", rule.Format(meant, e.RawSpec))
	// A name that is merely close may be a new tool, if claude has no complaint about it.
	if fold(e.Tool) != fold(meant) && e.Restricts && p.Said != nil && !p.warnsOf(e) {
		return nil
	}
	return d
}

var mainParameters = map[string]string{
	"Bash": "command", "PowerShell": "command", "Read": "file_path", "Edit": "file_path", "Write": "file_path",
	"Grep": "path", "Glob": "path", "NotebookEdit": "notebook_path", "WebFetch": "url",
}

func badParameter(_ *Pass, e *settings.Entry) *defect {
	name, value, ok := strings.Cut(e.RawSpec, ":")
	// Bash(command:*) is a prefix rule for the shell's builtin of that name.
	if value = strings.TrimSpace(value); !ok || name == "" || name != mainParameters[e.Tool] || value == "*" && e.Tool == "Bash" {
		return nil
	}
	return dead("A tool's main parameter is matched without its name.", rule.Format(e.Tool, value))
}
