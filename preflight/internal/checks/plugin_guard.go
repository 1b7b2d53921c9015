package checks

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// findLostPluginGuards finds the guards that claude drops as it loads a plugin.
func findLostPluginGuards(in *Input) (found []finding.Finding) {
	for _, plugin := range in.plugins() {
		if plugin.Dir != "" {
			found = append(found, lostGuardsOf(plugin, in.Version)...)
		}
	}
	return found
}

func lostGuardsOf(plugin project.Plugin, version claudecode.Version) (found []finding.Finding) {
	lists := slices.DeleteFunc(plugin.HookLists(), func(list project.HookList) bool { return !meansGuard(list) })
	if len(lists) == 0 {
		return nil
	}
	report := func(file *project.ServerFile, fault *diagnosis, isCertain bool) {
		found = append(found, finding.Finding{
			Severity: errorIf(isCertain && !plugin.IsFromMarketplace), Location: faultIn(file), Subject: file.Name,
			Message: "a guard of the plugin " + settings.Shorten(plugin.Name()) + " " + fault.effect,
			Why:     fault.why, Cure: fault.cure,
		})
	}
	// A hook that is async may be no guard.
	mayBlock := slices.ContainsFunc(plugin.Hooks(), settings.Hook.IsGuard) ||
		slices.ContainsFunc(lists, func(list project.HookList) bool { return !strings.Contains(list.File.Text, `"async`) })
	manifest := plugin.Manifest()
	unloaded := manifestFault(manifest)
	if unloaded != nil {
		report(manifest, unloaded, mayBlock)
		return found
	}
	// Beside a sound list, a faulty one may be another tool's.
	hasSoundList := slices.ContainsFunc(lists, func(list project.HookList) bool {
		return hookListFault(list, version) == nil
	})
	for _, list := range lists {
		fault := hookListFault(list, version)
		if fault != nil {
			report(list.File, fault, fault.certain && mayBlock && !hasSoundList)
		}
	}
	return found
}

// meansGuard reports whether a list is meant to hold a guard, however it is written.
func meansGuard(list project.HookList) bool {
	if list.Node == nil {
		return jsonFault(list.File) != nil && strings.Contains(list.File.Text, `"`+settings.GuardEvent+`"`)
	}
	return guardsIn(list.Node) != nil || guardsIn(list.Node.Get("hooks")) != nil
}

// faultIn is the place of a syntax error, or else the whole file.
func faultIn(file *project.ServerFile) finding.Location {
	if syntax, ok := errors.AsType[*jsontree.SyntaxError](file.Broken); ok {
		return withoutExcerpt(file, syntax.Span)
	}
	return file.Whole()
}

func jsonFault(file *project.ServerFile) *diagnosis {
	syntax, isInvalid := errors.AsType[*jsontree.SyntaxError](file.Broken)
	if !isInvalid {
		return nil
	}
	return &diagnosis{effect: "is lost: " + syntax.Problem, cure: syntax.Cure, certain: true}
}

// manifestFault says why claude loads nothing of a plugin. One with no manifest at all does load.
func manifestFault(manifest *project.ServerFile) *diagnosis {
	if manifest.File != nil && manifest.Broken == nil && manifest.Root.Get("name").Str() == "" {
		return &diagnosis{effect: "is lost: its manifest has no name", cure: `Add a "name".`}
	}
	return jsonFault(manifest)
}

func hookListFault(list project.HookList, version claudecode.Version) *diagnosis {
	events := list.Events()
	guards := guardsIn(events)
	fault := &diagnosis{effect: "is lost", certain: true}
	switch {
	case list.File.Broken != nil:
		return jsonFault(list.File)
	case !list.IsInline && bytes.HasPrefix(list.File.Raw, []byte("\ufeff")):
		fault.cure = "Save the file as UTF-8 without a byte order mark."
	case guards == nil && list.IsInline:
		fault.cure = `In a manifest, write the events directly under "hooks".`
	case guards == nil || !events.Is(jsontree.Object):
		fault.cure = `Write it as {"hooks": {"PreToolUse": […]}}.`
	case guards.Key != settings.GuardEvent:
		fault.cure = "Spell the event " + settings.GuardEvent + "."
	case isMalformedEvent(guards):
		fault.cure = `Give each entry a "hooks" list, whose entries have "type": "command" and a "command". ` +
			"A matcher is one string, and a timeout is a number."
	case version.Lacks(claudecode.AgentHooksCheckedApart) && slices.ContainsFunc(events.Members(), isFaultyEvent):
		fault.certain = version.Lacks(claudecode.AfterAgentHooksAllOrNothing)
		fault.why = "This claude drops all of a file's hooks if one is malformed, or has an unknown event."
		fault.cure = "Mend or remove the other events' hooks."
	default:
		return nil
	}
	return fault
}
