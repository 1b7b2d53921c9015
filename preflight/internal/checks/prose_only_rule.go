package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/prose"
	"claude-preflight/preflight/internal/rule"
)

var proseOnlyRule = Check{
	ID:  "prose-only-rule",
	Doc: "CLAUDE.md forbids a command or path that no deny or ask rule covers",
	Find: func(in *Input) (found []finding.Finding) {
		for _, ban := range in.Bans() {
			narrowest, wanted := rulesFor(ban)
			if len(wanted) == 0 || in.restricts(narrowest) {
				continue
			}
			found = append(found, finding.Finding{
				Severity: finding.Note, Location: ban.File.Locate(ban.Span), Subject: ban.Code,
				Message: "only prose forbids this", Why: "CLAUDE.md is advice to the model, not a rule.",
				Cure: "Add " + quoteRules(wanted) + " to permissions.deny.",
			})
		}
		return found
	},
}

// "Use" is said of functions and styles as well, so after it only these count as commands.
var commonCommands = strings.Fields(`rm git npm npx yarn pnpm pip sudo curl wget docker kubectl terraform chmod
	cargo go make gh aws`)

// rulesFor returns the narrowest rule for what is banned, and the rules to suggest.
func rulesFor(ban prose.Ban) (narrowest string, wanted []string) {
	words := strings.Fields(ban.Code)
	isPlain := !strings.ContainsAny(ban.Code, "()<>|&;$={}\\\n") && !strings.Contains(ban.Code, "..")
	if len(words) == 0 || !isPlain || strings.HasPrefix(ban.Code, "/") {
		return "", nil
	}
	switch ban.Verb {
	case "run", "execute", "use":
		if strings.HasPrefix(ban.Code, "-") || ban.Verb == "use" && !slices.Contains(commonCommands, words[0]) {
			return "", nil
		}
		return rule.Format("Bash", ban.Code), commandRules(words)
	case "read", "open", "access":
		return pathRules("Read", ban.Code)
	}
	return pathRules("Edit", ban.Code)
}

// maxOperands bounds the number of rules for one ban.
const maxOperands = 4

// commandRules match wherever the banned options stand after the subcommand.
func commandRules(words []string) []string {
	bash := func(parts ...[]string) string { return rule.Format("Bash", strings.Join(slices.Concat(parts...), " ")) }
	star := []string{"*"}
	rules := []string{bash(words, star)}
	start := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
	if start < 0 {
		return rules
	}
	rules = append(rules, bash(words[:start], star, words[start:]), bash(words[:start], star, words[start:], star))

	end := start
	for end < len(words) && strings.HasPrefix(words[end], "-") {
		end++
	}
	options, others := words[start:end], slices.Concat(words[:start], words[end:])
	const command = 2 // the program and its subcommand
	mayHaveValue := start <= command && end == len(words)-1
	if mayHaveValue || len(others) > command+maxOperands {
		return rules
	}
	for at := command; at <= len(others); at++ {
		if at != start {
			rules = append(rules, bash(others[:at], options, others[at:], star))
		}
	}
	return rules
}

func pathRules(tool, path string) (narrowest string, wanted []string) {
	if strings.Contains(path, " ") || !strings.ContainsAny(path, "./") {
		return "", nil
	}
	if strings.HasSuffix(path, "/") {
		path += "**"
	}
	return rule.Format(tool, path), []string{rule.Format(tool, path)}
}
