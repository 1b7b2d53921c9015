package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

// placedHook is a hook from a settings file or from an agent's frontmatter.
type placedHook struct {
	settings.Hook
	scope  settings.Scope
	isJSON bool
	locate func(*jsontree.Node) finding.Location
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
func findHookFaults(in *Input, guards bool) []finding.Finding {
	noun := "this hook "
	if guards {
		noun = "this guard "
	}
	var found []finding.Finding
	hooks := in.declaredHooks()
	commands := newCommandJudge(in, hooks)
	judged := map[*jsontree.Node]bool{} // The hooks of a group share their matcher.
	for _, hook := range hooks {
		if hook.IsGuard() != guards {
			continue
		}
		faults := []*hookFault{conditionFault(hook.Hook), commands.fault(hook.Hook)}
		if !judged[hook.Matcher] && slices.Contains(claudecode.ToolEvents, hook.Event) {
			faults = append(faults, matcherFault(hook.Matcher, in.Version))
		}
		judged[hook.Matcher] = true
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
			// A value from frontmatter has no place of its own to replace.
			if fault.replacement != "" && hook.isJSON {
				f.Replacement = jsontree.Quote(fault.replacement)
			}
			found = append(found, f)
		}
	}
	return found
}
