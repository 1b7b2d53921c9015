package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

// placedHook is a hook from a settings file, an agent's frontmatter or a plugin.
type placedHook struct {
	settings.Hook
	scope  settings.Scope
	isJSON bool
	locate func(*jsontree.Node) finding.Location
	// plugin is the zero value unless the hook is a plugin's.
	plugin project.Plugin
}

// line returns the hook's command if a shell reads it, and otherwise "".
func (h placedHook) line() string {
	if h.Node.Get("args") != nil {
		return ""
	}
	return h.Node.Get("command").Str()
}

func (h placedHook) isPowerShell() bool {
	return h.line() != "" && h.Node.Get("shell").Str() == "powershell"
}

// place has the values of the variables that claude sets for the hook.
func (h placedHook) place(in *Input) shell.Place {
	place := in.Place()
	place.Plugin = h.plugin.Dir
	return place
}

// pluginHooks returns the hooks of the plugins that have a copy on this machine.
func (in *Input) pluginHooks() []placedHook {
	var hooks []placedHook
	nowhere := func(*jsontree.Node) finding.Location { return finding.Location{} }
	for _, plugin := range in.plugins() {
		if plugin.Dir == "" {
			continue
		}
		for _, hook := range plugin.Hooks() {
			hooks = append(hooks, placedHook{Hook: hook, locate: nowhere, plugin: plugin})
		}
	}
	return hooks
}

// declaredHooks returns the hooks of the settings that load, and of the repository's agents.
func (in *Input) declaredHooks() []placedHook {
	var hooks []placedHook
	for _, file := range in.Loaded() {
		locate := func(node *jsontree.Node) finding.Location { return file.Locate(node.Span) }
		for _, hook := range file.Hooks {
			hooks = append(hooks, placedHook{Hook: hook, scope: file.Scope, isJSON: true, locate: locate})
		}
	}
	for _, agent := range in.projectAgents() {
		field := agent.File.Field("hooks")
		if agent.Flaw != "" || field == nil {
			continue
		}
		locate := func(*jsontree.Node) finding.Location { return agent.File.Locate(field.Span) }
		for _, hook := range settings.Hooks(field.JSON()) {
			hooks = append(hooks, placedHook{Hook: hook, scope: agent.Scope, locate: locate})
		}
	}
	return hooks
}
