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
	Find: func(in *Input) (found []finding.Finding) {
		for _, s := range in.skills() {
			for _, field := range s.Fields {
				found = append(found, findLostField(in, s, field)...)
			}
		}
		return found
	},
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
		f.Why, f.Cure = explainFault(s.Fault)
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

// explainFault says why claude cannot read frontmatter. Both results are empty if it can.
func explainFault(fault skill.Fault) (why, cure string) {
	switch fault {
	case skill.LateFence:
		return "Frontmatter has to start on the first line.", "Remove what stands before it."
	case skill.Unclosed:
		return "The frontmatter has no end.", "Close it with a line of three dashes."
	case skill.FenceInside:
		return cutOffWhy, "Reword it."
	case skill.BadYAML:
		return "The frontmatter is not YAML.", "Correct this field; quoting its value often does."
	case skill.RepairNeedsLF:
		return "This claude takes loose YAML only with LF line ends.", "Save it so, or quote the values."
	}
	return "", ""
}

// isUnread reports whether a fault in the frontmatter keeps claude from reading the field.
func isUnread(in *Input, s *skill.Skill, field skill.Field) bool {
	switch s.Fault {
	case skill.FenceInside:
		return field.Span.Start >= s.FaultAt.Start
	case skill.RepairNeedsLF:
		return in.Version.Lacks(claudecode.FrontmatterRepairWithCRLF)
	}
	why, _ := explainFault(s.Fault)
	return why != ""
}
