package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/skill"
)

var readOnlyClaims = []string{"read-only", "read only", "readonly", "never modif", "not modify", "without modifying", "without making changes"}

var skillNotAFence = Check{
	ID:  "skill-not-a-fence",
	Doc: "A skill calls itself read-only and relies on allowed-tools, which restricts nothing",
	Run: func(p *Pass) {
		for _, s := range p.skills() {
			field := s.Field(skill.AllowedTools)
			if field == nil || s.Field(skill.DisallowedTools) != nil || s.Field("disallowedTools") != nil {
				continue
			}
			claim := strings.ToLower(s.Field("name").Text() + " " + s.Field("description").Text())
			for _, words := range readOnlyClaims {
				if strings.Contains(claim, words) {
					p.report(nil, finding.Finding{
						Severity: finding.Note, Location: s.Locate(field.Span), Subject: field.Key,
						Message: "this does not make the skill read-only",
						Fix:     "allowed-tools only adds grants. Add `disallowed-tools: Edit Write NotebookEdit`, and Bash if it needs none.",
					})
					break
				}
			}
		}
	},
}
