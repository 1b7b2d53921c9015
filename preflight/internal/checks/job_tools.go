package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
)

var absentTool = Check{
	ID:  "absent-tool",
	Doc: "An allow rule is for a tool that the job will not have",
	Find: func(in *Input) (found []finding.Finding) {
		limits := toolLimits(in)
		if len(limits) == 0 {
			return nil
		}
		for _, row := range in.Rows() {
			// The user's and the managed rules serve other jobs too.
			isThisJobs := row.File.Scope.InRepository() || row.File.Scope == settings.Flag
			isForTool := row.IsMCP() || claudecode.IsTool(row.Tool)
			if !isThisJobs || !isForTool || row.List != settings.Allow || row.State.Lost() {
				continue
			}
			tools := toolsGovernedBy(row.Rule)
			i := slices.IndexFunc(limits, func(l toolLimit) bool { return !slices.ContainsFunc(tools, l.keeps) })
			if i < 0 {
				continue
			}
			f := finding.Finding{
				Severity: finding.Warning, Location: row.Locate(), Subject: row.Text,
				Message: "the job will not have this tool", Why: limits[i].why, Cure: limits[i].cure,
			}
			if limits[i].why == onlyNamedTools && isMisnamedInTools(in, tools[0]) {
				f.Why = "--tools takes exact names, and drops any other word and any rule."
				f.Cure = "Write just " + tools[0] + " there."
			}
			found = append(found, f)
		}
		return found
	},
}

const onlyNamedTools = "Only the tools in --tools exist."

// isMisnamedInTools reports whether --tools tries to name a tool, as with bash or Bash(make *).
func isMisnamedInTools(in *Input, tool string) bool {
	return slices.ContainsFunc(rule.Split(strings.Join(in.Flags.Tools, ",")), func(text string) bool {
		named := rule.Parse(text).Tool
		return named == tool || !claudecode.IsTool(named) && spelling.LikelyMeant(named, []string{tool}) != ""
	})
}

// A toolLimit takes tools away from the job, whatever is allowed.
type toolLimit struct {
	keeps     func(tool string) bool
	why, cure string
}

func toolLimits(in *Input) (limits []toolLimit) {
	add := func(keeps func(string) bool, why, cure string) {
		limits = append(limits, toolLimit{keeps, why, cure + ", or remove the rule."})
	}
	// The flags choose among the built-in tools only.
	addBuiltIn := func(keeps func(string) bool, why, cure string) {
		add(func(tool string) bool { return strings.HasPrefix(tool, "mcp__") || keeps(tool) }, why, cure)
	}

	named := rule.Split(strings.Join(in.Flags.Tools, ","))
	isNamed := func(tool string) bool { return namesWholeTool(named, tool) }
	if in.StartsBare() {
		isBare := func(tool string) bool { return slices.Contains(claudecode.BareTools, tool) }
		addBuiltIn(isBare, "Under --bare there are only "+strings.Join(claudecode.BareTools, ", ")+".", "Drop --bare")
	}
	if in.Flags.Tools != nil && !slices.Equal(named, []string{"default"}) {
		addBuiltIn(isNamed, onlyNamedTools, "Add the tool there")
	} else if in.Flags.Restricted {
		isLeft := func(tool string) bool { return !slices.Contains(claudecode.UnrestrictedTools, tool) }
		addBuiltIn(isLeft, "--restricted takes away the tools that run code or fetch.", "Name the job's tools in --tools")
	}

	agent := in.sessionAgent()
	if agent == nil && slices.Contains(claudecode.ReadOnlyAgents, in.Flags.Agent) {
		isLeft := func(tool string) bool { return !slices.Contains(claudecode.WritingTools, tool) }
		add(isLeft, "The job runs as the agent "+in.Flags.Agent+", which cannot write.", "Choose another agent")
	}
	// An agent that is meant to delegate leaves the work to subagents, which go by the same rules with other tools.
	if agent == nil || namesTool(agent.Tools, "Agent") {
		return limits
	}
	agentHas := func(tool string) bool {
		if agent.Tools == nil && slices.Contains(claudecode.CommandTools, tool) {
			tool = "Bash" // Few jobs have the others.
		}
		return (agent.Tools == nil || namesTool(agent.Tools, tool)) && !namesWholeTool(agent.DisallowedTools, tool)
	}
	add(agentHas, "The job runs as the agent "+agent.Name+", which lacks it.", "Give the agent the tool")
	return limits
}

// namesTool reports whether a list may give a tool. Any tool of an MCP server stands for all of that server's.
func namesTool(list []string, tool string) bool {
	return slices.ContainsFunc(list, func(text string) bool {
		named := rule.Parse(text).CurrentTool()
		return ownerOf(named) == ownerOf(tool) || strings.HasSuffix(ownerOf(named), "*")
	})
}

// namesWholeTool reports whether a list has the tool by its bare name.
func namesWholeTool(list []string, tool string) bool {
	return slices.ContainsFunc(list, func(text string) bool {
		named := rule.Parse(text)
		return named.Spec == "" && named.CurrentTool() == tool
	})
}

// ownerOf returns "mcp__db" for "mcp__db__query", and any other tool as it is.
func ownerOf(tool string) string {
	server, _, isMCP := rule.SplitMCP(tool)
	if isMCP {
		return "mcp__" + server
	}
	return tool
}

func toolsGovernedBy(r rule.Rule) []string {
	if r.Tool == "Bash" {
		return claudecode.CommandTools
	}
	tools := []string{r.CurrentTool()}
	for tool, governor := range claudecode.PathRuleTools {
		if r.IsPath() && governor == r.Tool {
			tools = append(tools, tool)
		}
	}
	return tools
}
