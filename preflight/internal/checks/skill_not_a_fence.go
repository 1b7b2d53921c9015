package checks

import (
	"cmp"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/skill"
)

// The claim has to open a clause, or it may be about something else, as in "its inspect option is read-only".
var readOnlyClaim = lazy.Regexp(`(?i)(^|[.!;:(—–]|\s-)\s*((this|the) (skill|command) )?(it )?(is )?(an? )?` +
	`(strictly )?(read[- ]?only|never modif|(does|will|do) not modify)|` +
	`without (modifying|making) (any ?)?(changes|files|thing|code)`)

var skillNotAFence = Check{
	ID:  "skill-not-a-fence",
	Doc: "A skill calls itself read-only and relies on allowed-tools, which restricts nothing",
	Find: func(in *Input) (found []finding.Finding) {
		for _, s := range in.skills() {
			about := s.Field("name").Text() + ". " + s.Field("description").Text()
			if !reliesOnAllowedTools(s) || !readOnlyClaim().MatchString(about) {
				continue
			}
			claimed := cmp.Or(s.Field("description"), s.Field("name"))
			fence := strings.Join(writingTools, " ")
			if !grants(s, "Bash") {
				fence += " Bash"
			}
			found = append(found, finding.Finding{
				Severity: finding.Note, Location: s.Locate(claimed.Span), Subject: skill.AllowedTools,
				Message: "nothing makes this skill read-only",
				Why:     "allowed-tools only adds grants.", Cure: "Add `disallowed-tools: " + fence + "`.",
			})
		}
		return found
	},
}

var writingTools = []string{"Edit", "Write", "NotebookEdit"}

// reliesOnAllowedTools is false for a skill that grants a writing tool, since that one means to write.
func reliesOnAllowedTools(s *skill.Skill) bool {
	hasFence := s.Field(skill.DisallowedTools) != nil || s.Field("disallowedTools") != nil
	return s.Field(skill.AllowedTools) != nil && !hasFence && !grants(s, writingTools...)
}

func grants(s *skill.Skill, tools ...string) bool {
	return slices.ContainsFunc(s.Field(skill.AllowedTools).Tools(), func(text string) bool {
		return slices.Contains(tools, rule.Parse(text).Tool)
	})
}
