package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/prose"
	"claude-preflight/preflight/internal/rule"
)

var proseOnlyRule = Check{
	ID:  "prose-only-rule",
	Doc: "CLAUDE.md forbids a command or path that no deny or ask rule covers",
	Run: func(p *Pass) {
		for _, ban := range p.Bans() {
			if literal, wanted := ruleFor(ban); wanted != "" && !p.restricts(literal) {
				p.report(nil, finding.Finding{
					Severity: finding.Note, Location: ban.File.Locate(ban.Span), Subject: ban.Code, Message: "only prose forbids this",
					Fix: "CLAUDE.md is advice to the model, not a rule. Add " + jsontree.Quote(wanted) + " to permissions.deny.",
				})
			}
		}
	},
}

// "Use" is said of functions and styles as well, so after it only these count as commands.
var commands = strings.Fields("rm git npm npx yarn pnpm pip sudo curl wget docker kubectl terraform chmod cargo go make gh aws")

// ruleFor returns the narrowest rule for what is banned, and the rule to suggest.
func ruleFor(ban prose.Ban) (literal, wanted string) {
	words := strings.Fields(ban.Code)
	if len(words) == 0 || strings.ContainsAny(ban.Code, "()<>|&;$={}\\\n") || strings.Contains(ban.Code, "..") {
		return "", ""
	}
	isPath := len(words) == 1 && strings.ContainsAny(ban.Code, "./")
	path := ban.Code
	if strings.HasSuffix(path, "/") {
		path += "**"
	}
	switch ban.Verb {
	case "run", "execute", "use":
		if strings.HasPrefix(ban.Code, "-") || strings.HasPrefix(ban.Code, "/") || ban.Verb == "use" && !slices.Contains(commands, words[0]) {
			return "", ""
		}
		return rule.Format("Bash", ban.Code), rule.Format("Bash", ban.Code+" *")
	case "read", "open", "access":
		wanted = rule.Format("Read", path)
	default:
		wanted = rule.Format("Edit", path)
	}
	if !isPath || strings.HasPrefix(path, "/") {
		return "", ""
	}
	return wanted, wanted
}
