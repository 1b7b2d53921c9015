package checks

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/skill"
)

var skillFrontmatter = Check{
	ID:  "skill-frontmatter",
	Doc: "A skill or command loads without its allowed-tools or disallowed-tools",
	Run: func(p *Pass) {
		for _, s := range p.skills() {
			p.judgeFrontmatter(s)
		}
	},
}

// skills returns the skills and commands. Agents have other fields.
func (p *Pass) skills() []*skill.Skill {
	all, _ := p.Skills() // The caller reports a failure.
	return slices.DeleteFunc(slices.Clone(all), func(s *skill.Skill) bool { return s.IsAgent })
}

var toolFields = []string{skill.AllowedTools, skill.DisallowedTools}

func (p *Pass) judgeFrontmatter(s *skill.Skill) {
	for _, field := range s.Fields {
		f := finding.Finding{Severity: finding.Warning, Subject: field.Key, Message: "claude loads this skill without its " + field.Key}
		span := field.Span
		switch meant := likelyMeant(field.Key, toolFields); {
		case meant != "" && s.Field(meant) == nil && field.Key != "disallowedTools":
			span.End = span.Start + len(field.Key)
			f.Message, f.Fix, f.Replacement = "claude ignores this field", "Use "+meant+".", meant
		case !slices.Contains(toolFields, field.Key):
			continue
		case p.frontmatterFault(s, field) != "":
			span, f.Fix = s.FaultAt, p.frontmatterFault(s, field)
		case field.Value != nil && field.Value.Kind == yaml.MappingNode:
			f.Fix = "It has to be a list of rules, or a string of them."
		case p.Version.Lacks(claudecode.SkillProjectDir) && strings.Contains(strings.Join(field.Tools(), " "), "${CLAUDE_PROJECT_DIR}"):
			f.Message = "this claude does not expand ${CLAUDE_PROJECT_DIR} in a skill"
			f.Fix = "Update to Claude Code " + string(claudecode.SkillProjectDir) + " or later, or write a relative path."
		default:
			continue
		}
		f.Location = s.Locate(span)
		p.report(nil, f)
	}
}

// frontmatterFault says why claude does not get to read the field, or returns "".
func (p *Pass) frontmatterFault(s *skill.Skill, field skill.Field) string {
	if s.Fault == skill.FenceInside && field.Span.Start < s.FaultAt.Start {
		return ""
	}
	if s.Fault == skill.RepairNeedsLF && p.Version.Lacks(claudecode.FrontmatterRepairWithCRLF) {
		return "This claude accepts loose YAML only with LF line ends. Save the file so, or quote the values."
	}
	return map[skill.Fault]string{
		skill.LateFence:   "Frontmatter has to start on the first line. Remove what stands before it.",
		skill.Unclosed:    "The frontmatter has no end. Close it with a line of three dashes.",
		skill.FenceInside: "Three dashes end the frontmatter, even inside a line. Reword it.",
		skill.BadYAML:     "The frontmatter is not YAML. Correct this field; quoting its value often does.",
	}[s.Fault]
}
