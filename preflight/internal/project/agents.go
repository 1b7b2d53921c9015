package project

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
)

// Agent is an agent's definition.
type Agent struct {
	Name  string
	Scope settings.Scope
	// Tools is nil if the agent has every tool. An entry can be a rule, of which only the tool's name counts.
	Tools           []string
	DisallowedTools []string
	PermissionMode  string
	// File is nil for an agent from --agents.
	File *skill.Skill
	// Flaw says why no release loads the agent. It is empty for one that loads.
	Flaw string
}

// Agent returns the definition that wins for a name, or nil. Claude's own agents and those of plugins have none here.
func (p *Project) Agent(name string) *Agent {
	for _, agent := range p.Agents() {
		if agent.Name == name && agent.Flaw == "" && p.Reads(agent.Scope) {
			return agent
		}
	}
	return nil
}

// Reads reports whether --setting-sources leaves a scope's agents and servers switched on.
func (p *Project) Reads(scope settings.Scope) bool {
	return scope == settings.Flag || scope == settings.Managed || p.Flags.Loads(string(scope))
}

func (p *Project) agents() []*Agent {
	inFolder := func(scope settings.Scope, dir string) []*Agent {
		return AgentsOf(scope, skill.FindAgents(p.Root, filepath.Join(dir, "agents")))
	}
	skills, _ := p.Skills() // Whoever needs the skills reports a failure.
	agents := slices.Concat(
		inFolder(settings.Managed, filepath.Join(p.ManagedDir, ".claude")),
		p.flagAgents(),
		AgentsOf(settings.Project, skills),
	)
	for _, dir := range p.Flags.AddDirs {
		agents = append(agents, inFolder(settings.Flag, filepath.Join(source.Resolve(p.Dir, dir), ".claude"))...)
	}
	return append(agents, inFolder(settings.User, p.UserDir)...)
}

// AgentsOf returns the agents among the files.
func AgentsOf(scope settings.Scope, files []*skill.Skill) []*Agent {
	var agents []*Agent
	for _, file := range files {
		if !file.IsAgent {
			continue
		}
		agent := &Agent{
			Name:            file.Field("name").Text(),
			Scope:           scope,
			DisallowedTools: file.Field("disallowedTools").Tools(),
			PermissionMode:  file.Field("permissionMode").Text(),
			File:            file,
		}
		tools := file.Field("tools")
		if tools != nil {
			agent.Tools = limitTo(tools.Tools())
		}
		agent.Flaw = agent.flaw()
		agents = append(agents, agent)
	}
	return agents
}

func (a *Agent) flaw() string {
	fault := a.File.Fault
	switch {
	case a.File.IsOversized:
		return "it is larger than 1 MiB"
	case fault == skill.TooLong:
		return ""
	case fault == skill.LateFence, fault == skill.Unclosed, fault == skill.BadYAML:
		return "its frontmatter cannot be read"
	case a.Name == "":
		return "it has no name"
	case strings.Contains(a.Name, ":"), strings.HasPrefix(a.Name, "-"):
		return `its name has a colon, or starts with "-"`
	case a.File.Field("description").Text() == "":
		return "it has no description"
	}
	return ""
}

// limitTo is for a list that is there. An empty one leaves the agent no tool.
func limitTo(tools []string) []string {
	if slices.Contains(tools, "*") {
		return nil
	}
	return append([]string{}, tools...)
}

func (p *Project) flagAgents() []*Agent {
	if p.Flags.Agents == "" {
		return nil
	}
	text, _ := p.readFlag("--agents", p.Flags.Agents)
	if text == nil {
		return nil
	}
	root, _ := jsontree.Parse(text)
	var agents []*Agent
	for _, node := range root.Members() {
		agent := &Agent{
			Name:            node.Key,
			Scope:           settings.Flag,
			DisallowedTools: toolsIn(node.Get("disallowedTools")),
			PermissionMode:  node.Get("permissionMode").Str(),
		}
		tools := node.Get("tools")
		if tools != nil {
			agent.Tools = limitTo(toolsIn(tools))
		}
		agents = append(agents, agent)
	}
	return agents
}

func toolsIn(list *jsontree.Node) []string {
	var tools []string
	for _, item := range list.Items() {
		tools = append(tools, rule.Split(item.Str())...)
	}
	return tools
}
