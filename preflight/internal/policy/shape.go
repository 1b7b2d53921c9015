package policy

import (
	"net/url"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
)

func badShape(e *settings.Entry) *Defect {
	switch {
	case !e.Node.Is(jsontree.String):
		return dead(`A rule is a string, such as "Bash(git push *)".`).skipped()
	case e.Flaw == rule.NoTool:
		return dead("A rule starts with the name of a tool.")
	case isHeading(e.Text):
		return dead("JSON has no comments, so claude takes this for a rule.").only(Likely).advise("Remove it.")
	case e.Flaw == rule.Unclosed:
		return dead("The parenthesis is not closed.", e.Text+")")
	case e.Flaw == rule.EmptySpec:
		return dead("Nothing stands between the parentheses.", e.Tool)
	case e.Flaw == rule.TextAfter:
		return dead("Nothing may follow the closing parenthesis.", withoutTextAfter(e.Rule)...)
	}
	return nil
}

// isHeading spots what people put between rules as a comment. Nothing is lost with it.
func isHeading(text string) bool {
	startsLikeOne := strings.IndexAny(strings.TrimSpace(text), "#/=-") == 0
	return startsLikeOne && !strings.Contains(text, "*") || strings.HasPrefix(text, "// ")
}

func withoutTextAfter(r rule.Rule) []string {
	after := strings.TrimSpace(r.Text[len(r.Tool)+len(r.RawSpec)+len("()"):])
	switch {
	case after == "" || after == "*" && strings.HasSuffix(r.RawSpec, "*"):
		return []string{rule.Format(r.Tool, r.RawSpec)}
	case after == "*" || after == ":*":
		return []string{rule.Format(r.Tool, r.RawSpec+after)}
	}
	return nil
}

var toUnderscores = strings.NewReplacer(".", "_", " ", "_")

func (p *Policy) badTool(e *settings.Entry) *Defect {
	tool, afterColon, hasColon := strings.Cut(e.Tool, ":")
	server, _, _ := rule.SplitMCP(e.Tool)
	hasWildcard := strings.Contains(e.Tool, "*")
	switch {
	case claudecode.IsTool(e.Tool):
		return nil
	case hasColon && claudecode.IsTool(tool) && e.RawSpec == "":
		defect := dead("What a rule matches goes between parentheses, not after a colon.", withSpec(tool, afterColon))
		defect.MaySkip = !e.Restricts && hasWildcard
		return defect
	case !e.Restricts && hasWildcard && (!e.IsMCP() || strings.Contains(server, "*")):
		return dead("An allow rule takes a wildcard only after mcp__<server>__.").
			advise("Name the tool or the server.").skipped()
	case e.IsMCP() && strings.ContainsAny(e.Tool, ". "):
		return dead("In the name of an MCP tool, dots and spaces become underscores.",
			rule.Format(toUnderscores.Replace(strings.TrimSpace(e.Tool)), e.RawSpec))
	case e.IsMCP() || hasWildcard:
		return nil
	}
	return p.misspeltTool(e)
}

func (p *Policy) misspeltTool(e *settings.Entry) *Defect {
	meant := spelling.LikelyMeant(e.Tool, claudecode.Tools)
	if meant == "" && e.IsMalformed() {
		return dead("The name of a tool starts with a capital letter.").advise("For a command, write Bash(COMMAND).")
	}
	if meant == "" {
		return nil
	}
	// A name that is merely close may be a new tool, if claude has no complaint about it.
	wouldHaveWarned := e.Restricts && p.ledger.Said != nil
	if spelling.Fold(e.Tool) != spelling.Fold(meant) && wouldHaveWarned && !p.unknownTools[e.Tool] {
		return nil
	}
	return dead("No tool has exactly this name.", rule.Format(meant, e.RawSpec))
}

// withSpec writes a rule, and a lone wildcard as the bare tool.
func withSpec(tool, spec string) string {
	spec = strings.TrimSpace(spec)
	if spec == "*" {
		return tool
	}
	return rule.Format(tool, spec)
}

func namedParameter(e *settings.Entry) *Defect {
	end := strings.IndexAny(e.RawSpec, ":=")
	main := claudecode.MainParameters[e.Tool]
	if end < 0 || main == "" {
		return nil
	}
	name, value := strings.TrimSpace(e.RawSpec[:end]), strings.TrimSpace(e.RawSpec[end+1:])
	// Bash(command:*) is a prefix rule for the shell's builtin of that name.
	isPrefixRule := e.Tool == "Bash" && strings.TrimSpace(e.RawSpec[end:]) == ":*"
	isOtherName := main == "command" && name == "cmd" || main == "file_path" && (name == "path" || name == "file")
	if isPrefixRule || name != main && !isOtherName {
		return nil
	}
	const why = "A tool's main parameter is matched without its name."
	if value == "" {
		return dead(why)
	}
	return dead(why, withSpec(e.Tool, unquoted(value)))
}

func unquoted(text string) string {
	last := len(text) - 1
	if last > 1 && strings.ContainsAny(text[:1], `"'`) && strings.IndexByte(text[1:], text[0]) == last-1 {
		return text[1:last]
	}
	return text
}

func badDomain(e *settings.Entry) *Defect {
	if e.Tool != "WebFetch" || e.Spec == "" || e.Parameter() == "prompt" {
		return nil
	}
	address, hasPrefix := strings.CutPrefix(e.Spec, "domain:")
	if hasPrefix && (!strings.ContainsAny(address, ":/") || strings.HasPrefix(address, "[")) {
		return nil
	}
	defect := dead(`WebFetch matches "domain:" and a host name, with no scheme, port or path.`).skipped()
	_, rest, hasScheme := strings.Cut(address, "://")
	if hasScheme {
		address = rest
	}
	parsed, err := url.Parse("//" + strings.TrimSuffix(strings.TrimPrefix(address, "domain="), ":*"))
	if err == nil && parsed.Hostname() != "" {
		defect.Replacements = []string{"WebFetch(domain:" + parsed.Hostname() + ")"}
	}
	return defect
}

// refusedSpec finds a specifier for which claude skips a rule in a settings file. Flags are not checked so.
func refusedSpec(row *ledger.Row) *Defect {
	if row.RawSpec == "" || row.State == ledger.Loaded || row.File.Reach == settings.Arguments {
		return nil
	}
	const bareMCP = "A rule for an MCP tool takes no pattern in parentheses."
	switch {
	case row.IsMCP() && row.Spec == "":
		return dead(bareMCP, row.Tool).skipped()
	// Newer releases let a restriction name a parameter.
	case row.IsMCP() && (!row.Restricts || !strings.Contains(row.Spec, ":")):
		return dead(bareMCP).advise("Name the tool alone.").skipped()
	case row.Tool == "WebSearch" && strings.ContainsAny(row.Spec, "*?"):
		return dead("WebSearch takes no wildcard.").advise("Name the tool alone, or give the exact query.").skipped()
	case row.Tool == "WebFetch" && row.Parameter() == "prompt":
		return dead(`WebFetch takes only "domain:" and a host name.`).skipped()
	case slices.Contains(claudecode.FileTools, row.Tool) && strings.Contains(row.Spec, ":*"):
		return dead(prefixMarkInPath).skipped()
	}
	return nil
}
