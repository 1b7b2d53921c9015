package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/spelling"
)

var agentFrontmatter = Check{
	ID:  "agent-frontmatter",
	Doc: "An agent does not load, or loads without its limits or its guard",
	Find: func(in *Input) (found []finding.Finding) {
		for _, agent := range in.projectAgents() {
			needsLF := agent.File.Fault == skill.RepairNeedsLF && in.Version.Lacks(claudecode.FrontmatterRepairWithCRLF)
			if agent.Flaw != "" || needsLF {
				found = append(found, unloadedAgent(agent)...)
				continue
			}
			for _, field := range agent.File.Fields {
				f := lostAgentGuard(agent.File, field, in.Version)
				if f == nil {
					f = lostAgentLimit(agent.File, field)
				}
				if f != nil {
					f.Subject, f.Location = field.Key, agent.File.Locate(markedIn(field, f.Replacement))
					found = append(found, *f)
				}
			}
		}
		return found
	},
}

// markedIn is the field's line, or its key if that is to be replaced.
func markedIn(field skill.Field, replacement string) source.Span {
	if replacement == "" {
		return field.Span
	}
	return source.Span{Start: field.Span.Start, End: field.Span.Start + len(field.Key)}
}

func unloadedAgent(agent *project.Agent) []finding.Finding {
	file := agent.File
	// Notes that are kept beside the agents are not meant to load.
	hasField := func(key string) bool { return file.Field(key) != nil }
	if !slices.ContainsFunc([]string{"name", "description", "tools", "hooks"}, hasField) {
		return nil
	}
	f := finding.Finding{
		Severity: finding.Warning, Location: file.Locate(file.FaultAt), Subject: file.Name,
		Message: "claude does not load this agent: " + agent.Flaw,
	}
	switch {
	case agent.Flaw == "":
		f.Message += "its YAML needs a repair that this claude makes only with LF line ends"
		f.Cure = "Save the file with LF line ends, or quote the values."
	case file.IsOversized:
		f.Cure = "Shorten its body."
	case file.Fault == skill.LateFence:
		f.Cure = "Remove what stands before the first three dashes."
	case file.Fault == skill.Unclosed:
		f.Cure = "Close it with a line of three dashes."
	case file.Fault == skill.BadYAML && hasField("hooks") && file.Field("hooks").Span == file.FaultAt:
		f.Cure = "Make this field valid YAML. Put a command that has double quotes whole into single quotes, " +
			`as in '"$CLAUDE_PROJECT_DIR"/guard.sh'.`
	case file.Fault == skill.BadYAML:
		f.Cure = "Make this field valid YAML; for text of several lines, write `|` and indent them."
	default:
		f.Cure = "Give it a name of letters and hyphens, and a description."
	}
	return []finding.Finding{f}
}

func lostAgentLimit(file *skill.Skill, field skill.Field) *finding.Finding {
	f := &finding.Finding{Severity: finding.Warning}
	meant := spelling.LikelyMeant(field.Key, []string{"tools", "disallowedTools", "allowedTools"})
	if meant == "allowedTools" || field.Key == "allowedTools" {
		meant = "tools"
	}
	switch {
	case meant != "" && file.Field(meant) == nil:
		f.Message, f.Why = ignoredLimit, "An agent's fields differ from a skill's."
		f.Cure, f.Replacement = "Use "+meant+".", meant
		return f
	case field.Key != "tools" && field.Key != "disallowedTools":
		return nil
	case isCutOff(file, field):
		f.Message, f.Why, f.Cure = ignoredLimit, cutOffWhy, cutOffCure
		return f
	}
	tools := field.Tools()
	hasBash := slices.Contains(tools, "Bash")
	for _, text := range tools {
		entry := rule.Parse(text)
		meant := spelling.LikelyMeant(entry.Tool, claudecode.Tools)
		switch {
		case entry.Tool == "Bash" && entry.Spec != "" && !hasBash:
			f.Message = "this gives the agent all of Bash"
			if field.Key == "disallowedTools" {
				f.Message = "this takes all of Bash from the agent"
			}
			f.Why = "Only the tool's name counts here."
			f.Cure = "Write Bash, and limit its commands with permission rules or a PreToolUse hook."
			return f
		case meant != "" && !slices.Contains(tools, meant):
			f.Message, f.Cure = "claude has no tool "+jsontree.Quote(entry.Tool), "Use "+meant+"."
			return f
		}
	}
	return nil
}

const (
	ignoredLimit = "claude ignores this field, so it takes no tool from the agent"
	cutOffWhy    = "Three dashes end the frontmatter, even inside a line."
	cutOffCure   = "Reword the line above that has them."
)

func isCutOff(file *skill.Skill, field skill.Field) bool {
	return file.Fault == skill.FenceInside && field.Span.Start > file.FaultAt.Start
}
