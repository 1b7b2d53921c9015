package checks

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/spelling"
)

var skillFrontmatter = Check{
	ID:  "skill-frontmatter",
	Doc: "A skill or command loads without its allowed-tools or disallowed-tools",
	Find: func(in *Input) []finding.Finding {
		var findings []finding.Finding
		for _, s := range in.skills() {
			for _, field := range s.Fields {
				findings = append(findings, findLostField(in, s, field)...)
			}
		}
		return findings
	},
}

// skills returns the skills and commands. Agents have other fields.
func (in *Input) skills() []*skill.Skill {
	all, _ := in.Skills() // The caller reports a failure.
	return slices.DeleteFunc(slices.Clone(all), func(s *skill.Skill) bool { return s.IsAgent })
}

var toolFields = []string{skill.AllowedTools, skill.DisallowedTools}

func findLostField(in *Input, s *skill.Skill, field skill.Field) []finding.Finding {
	f := finding.Finding{
		Severity: finding.Warning, Subject: field.Key, Message: "claude loads this skill without its " + field.Key,
	}
	span := field.Span
	meant := spelling.LikelyMeant(field.Key, toolFields)
	switch {
	case meant != "" && s.Field(meant) == nil && field.Key != "disallowedTools":
		span.End = span.Start + len(field.Key)
		f.Message = "claude ignores this field"
		f.Cure = "Use " + meant + "."
		f.Replacement = meant
	case !slices.Contains(toolFields, field.Key):
		return nil
	case isUnread(in, s, field):
		span = s.FaultAt
		f.Why = frontmatterFaults[s.Fault].why
		f.Cure = frontmatterFaults[s.Fault].cure
	case field.Value != nil && field.Value.Kind == yaml.MappingNode:
		f.Cure = "It has to be a list of rules, or a string of them."
	case in.Version.Lacks(claudecode.SkillProjectDir) && slices.ContainsFunc(field.Tools(), namesProjectDir):
		f.Message = "this claude does not expand ${CLAUDE_PROJECT_DIR} in a skill"
		f.Cure = "Update to Claude Code " + string(claudecode.SkillProjectDir) + " or later, or write a relative path."
	default:
		return nil
	}
	f.Location = s.Locate(span)
	return []finding.Finding{f}
}

func namesProjectDir(rule string) bool { return strings.Contains(rule, "${CLAUDE_PROJECT_DIR}") }

var frontmatterFaults = map[skill.Fault]struct{ why, cure string }{
	skill.LateFence:     {"Frontmatter has to start on the first line.", "Remove what stands before it."},
	skill.Unclosed:      {"The frontmatter has no end.", "Close it with a line of three dashes."},
	skill.FenceInside:   {"Three dashes end the frontmatter, even inside a line.", "Reword it."},
	skill.BadYAML:       {"The frontmatter is not YAML.", "Correct this field; quoting its value often does."},
	skill.RepairNeedsLF: {"This claude takes loose YAML only with LF line ends.", "Save it so, or quote the values."},
}

// isUnread reports whether a fault in the frontmatter keeps claude from reading the field.
func isUnread(in *Input, s *skill.Skill, field skill.Field) bool {
	switch s.Fault {
	case skill.FenceInside:
		return field.Span.Start >= s.FaultAt.Start
	case skill.RepairNeedsLF:
		return in.Version.Lacks(claudecode.FrontmatterRepairWithCRLF)
	}
	_, isFaulty := frontmatterFaults[s.Fault]
	return isFaulty
}
