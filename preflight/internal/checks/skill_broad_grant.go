package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/skill"
)

// To allow one of these with any arguments is to allow every command.
var runsAnything = []string{
	"", "bash", "sh", "zsh", "bash -c", "sh -c", "eval", "exec", "env", "sudo", "python", "python3", "node", "npx",
}

var skillBroadGrant = Check{
	ID:  "skill-broad-grant",
	Doc: "A skill or command pre-approves any shell command, even in an untrusted workspace",
	Find: func(in *Input) (found []finding.Finding) {
		for _, s := range in.skills() {
			field := s.Field(skill.AllowedTools)
			tools := field.Tools()
			i := slices.IndexFunc(tools, isBroad)
			if i < 0 || isUnread(in, s, *field) {
				continue
			}
			found = append(found, finding.Finding{
				Severity: finding.Warning, Location: s.Locate(field.Span), Subject: tools[i],
				Message: "this skill pre-approves any shell command", Why: "That holds even in an untrusted workspace.",
				Cure: "Replace " + tools[i] + " with the commands it needs, such as Bash(git diff *).",
			})
		}
		return found
	},
}

func isBroad(text string) bool {
	r := rule.Parse(text)
	isOpenEnded := r.Spec == "" || strings.HasSuffix(r.Spec, "*")
	program := strings.TrimRight(r.Spec, ":* ")
	return r.Tool == "Bash" && r.Flaw == rule.Sound && isOpenEnded && slices.Contains(runsAnything, program)
}
