package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/skill"
)

// To allow one of these with any arguments is to allow every command.
var runsAnything = []string{"", "bash", "sh", "zsh", "bash -c", "sh -c", "eval", "exec", "env", "sudo", "python", "python3", "node", "npx"}

var skillBroadGrant = Check{
	ID:  "skill-broad-grant",
	Doc: "A skill or command pre-approves any shell command, even in an untrusted workspace",
	Run: func(p *Pass) {
		for _, s := range p.skills() {
			field := s.Field(skill.AllowedTools)
			tools := field.Tools()
			if i := slices.IndexFunc(tools, isBroad); i >= 0 && p.frontmatterFault(s, *field) == "" {
				p.report(nil, finding.Finding{
					Severity: finding.Warning, Location: s.Locate(field.Span), Subject: tools[i],
					Message: "this skill pre-approves any shell command",
					Fix:     "That holds even in an untrusted workspace. Replace " + tools[i] + " with the commands it needs, such as Bash(git diff *).",
				})
			}
		}
	},
}

func isBroad(text string) bool {
	r := rule.Parse(text)
	isOpenEnded := r.Spec == "" || strings.HasSuffix(r.Spec, "*")
	return r.Tool == "Bash" && r.Flaw == rule.Sound && isOpenEnded && slices.Contains(runsAnything, strings.TrimRight(r.Spec, ":* "))
}
