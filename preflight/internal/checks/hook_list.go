package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

var hookFailsOpen = Check{
	ID:  "hook-fails-open",
	Doc: "A PreToolUse hook cannot run or cannot match, so that it stops no call, or all",
	Find: func(in *Input) []finding.Finding {
		return findHookFaults(in, append(in.declaredHooks(), in.pluginHooks()...), true)
	},
}

var hookBroken = Check{
	ID:   "hook-broken",
	Doc:  "A hook that is no guard cannot run or cannot match",
	Find: func(in *Input) []finding.Finding { return findHookFaults(in, in.declaredHooks(), false) },
}

// placedHook is a hook from a settings file, an agent's frontmatter or a plugin.
type placedHook struct {
	settings.Hook
	scope  settings.Scope
	isJSON bool
	locate func(*jsontree.Node) finding.Location
	// plugin is the zero value unless the hook is a plugin's.
	plugin project.Plugin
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
	for _, file := range in.Files {
		if !in.counts(file) {
			continue
		}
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

// hookFault is what is wrong with one value of a hook.
type hookFault struct {
	about *jsontree.Node
	// effect follows "this guard" or "this hook".
	effect      string
	why, cure   string
	replacement string
	// certain is true if the hook cannot do its work.
	certain bool
	// endsJob is true if the job then does nothing at all.
	endsJob bool
}

// findHookFaults reports on the guards, or on all other hooks.
func findHookFaults(in *Input, hooks []placedHook, guards bool) []finding.Finding {
	noun := "this hook "
	if guards {
		noun = "this guard "
	}
	var found []finding.Finding
	commands := newCommandReader(in, hooks)
	seenMatcher := map[*jsontree.Node]bool{} // The hooks of a group share their matcher.
	for _, hook := range hooks {
		if hook.IsGuard() != guards {
			continue
		}
		faults := []*hookFault{conditionFault(hook.Hook), commands.fault(hook)}
		if !seenMatcher[hook.Matcher] && slices.Contains(claudecode.ToolEvents, hook.Event) {
			faults = append(faults, matcherFault(hook.Matcher, in.Version))
		}
		seenMatcher[hook.Matcher] = true
		for _, fault := range faults {
			if fault == nil {
				continue
			}
			f := finding.Finding{
				Severity: errorIf(fault.certain && (guards || fault.endsJob)),
				Location: hook.locate(fault.about),
				Subject:  fault.about.Str(),
				Message:  noun + fault.effect,
				Why:      fault.why,
				Cure:     fault.cure,
			}
			if hook.plugin.Dir != "" {
				f.Message = "a guard of the plugin " + settings.Shorten(hook.plugin.Name()) + " " + fault.effect
				f.Severity = errorIf(fault.certain && !hook.plugin.IsFromMarketplace)
			}
			// A value from frontmatter has no place of its own to replace.
			if fault.replacement != "" && hook.isJSON {
				f.Replacement = jsontree.Quote(fault.replacement)
			}
			found = append(found, f)
		}
	}
	return found
}
