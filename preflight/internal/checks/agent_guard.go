package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/spelling"
)

// lostAgentGuard begins a finding about a field that is meant to hold a guard, and does not.
func lostAgentGuard(file *skill.Skill, field skill.Field, version claudecode.Version) *finding.Finding {
	f := &finding.Finding{
		Severity: finding.Error, Message: "this guard is lost",
		Why: "Claude then runs the agent unguarded, or does not load it.",
	}
	if isGuardEvent(field.Key) {
		f.Cure = "Indent it under `hooks:`."
		return f
	}
	if field.Key != "hooks" && spelling.LikelyMeant(field.Key, []string{"hooks"}) == "" {
		return nil
	}
	if field.Key == "hooks" && isGuardReplaced(field, file.Field("hooks")) {
		f.Why = "Of two keys with one name, only the last counts."
		f.Cure = "Merge them, so that there is one `hooks:` with one `PreToolUse:`."
		return f
	}
	hooks := field.JSON()
	guards := guardsIn(hooks)
	switch {
	case guards == nil:
		return nil
	case field.Key != "hooks":
		f.Cure, f.Replacement = "Use hooks.", "hooks"
	case isCutOff(file, field):
		f.Why, f.Cure = cutOffWhy, cutOffCure
	case !hooks.Is(jsontree.Object):
		f.Cure = "Write the events as keys under `hooks:`, with no dash before them."
	case guards.Key != settings.GuardEvent:
		f.Cure = "Spell the event " + settings.GuardEvent + "."
	case isMalformedEvent(guards):
		f.Cure = "Give each `- matcher:` a `hooks:` list, whose entries have `type: command` and a `command:`. " +
			"A matcher is one string, and a timeout is a number."
	case version.Lacks(claudecode.AgentHooksCheckedApart) && slices.ContainsFunc(hooks.Members(), isFaultyEvent):
		f.Severity = errorIf(version.Lacks(claudecode.AfterAgentHooksAllOrNothing))
		f.Why = "This claude drops all of an agent's hooks if one is malformed, or has an unknown event."
		f.Cure = "Mend or remove the other events' hooks."
	default:
		return nil
	}
	return f
}

// isGuardReplaced reports whether a guard in a hooks field gives way to a later key. Last is the field that counts.
func isGuardReplaced(field skill.Field, last *skill.Field) bool {
	var kept []settings.Hook
	for _, event := range last.Members() {
		if event.Key == settings.GuardEvent {
			kept = hooksOf(event)
		}
	}
	var written []settings.Hook
	for _, event := range field.Members() {
		if event.Key == settings.GuardEvent {
			written = append(written, hooksOf(event)...)
		}
	}
	return losesGuard(written, kept)
}

func hooksOf(event skill.Field) []settings.Hook {
	groups := event.JSON()
	if groups == nil {
		return nil
	}
	return settings.Hooks(&jsontree.Node{Kind: jsontree.Object, Children: []*jsontree.Node{groups}})
}

func isGuardEvent(key string) bool {
	return key == settings.GuardEvent || spelling.LikelyMeant(key, []string{settings.GuardEvent}) != ""
}

// guardsIn returns the member that is meant to list the guards, or nil if there is none or it is empty.
func guardsIn(hooks *jsontree.Node) *jsontree.Node {
	for _, events := range hooks.OneOrMany() {
		exact := events.Get(settings.GuardEvent)
		if exact != nil && len(exact.Children)+len(exact.Str()) > 0 {
			return exact
		}
		for _, event := range events.Members() {
			if isGuardEvent(event.Key) && len(event.Children) > 0 {
				return event
			}
		}
	}
	return nil
}

func isFaultyEvent(event *jsontree.Node) bool {
	return isMalformedEvent(event) || !slices.Contains(claudecode.HookEvents, event.Key)
}

func isMalformedEvent(event *jsontree.Node) bool {
	isMalformedHook := func(hook *jsontree.Node) bool {
		kind := hook.Get("type").Str()
		return kind == "" || kind == "command" && !hook.Get("command").Is(jsontree.String) ||
			isOtherThan(hook.Get("timeout"), jsontree.Number) || isOtherThan(hook.Get("if"), jsontree.String)
	}
	return !event.Is(jsontree.Array) || slices.ContainsFunc(event.Items(), func(group *jsontree.Node) bool {
		hooks := group.Get("hooks")
		return isOtherThan(group.Get("matcher"), jsontree.String) ||
			!hooks.Is(jsontree.Array) || slices.ContainsFunc(hooks.Items(), isMalformedHook)
	})
}
