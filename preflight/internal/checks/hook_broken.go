package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var hookFailsOpen = Check{
	ID:  "hook-fails-open",
	Doc: "A PreToolUse hook cannot run or cannot match, so that it stops no call, or all",
	Find: func(in *Input) []finding.Finding {
		hooks := append(in.declaredHooks(), in.pluginHooks()...)
		return slices.Concat(
			findHookFaults(in, hooks, true), findLostPluginGuards(in), findMisplacedGuards(in, hooks),
			findBrokenPrefix(in, true),
		)
	},
}

var hookBroken = Check{
	ID:  "hook-broken",
	Doc: "A hook that is no guard cannot run or cannot match",
	Find: func(in *Input) []finding.Finding {
		return append(findHookFaults(in, in.declaredHooks(), false), findBrokenPrefix(in, false)...)
	},
}

// findHookFaults reports on the guards, or on all other hooks.
func findHookFaults(in *Input, hooks []placedHook, guards bool) (found []finding.Finding) {
	commands := newCommandReader(in, hooks)
	seenMatcher := map[*jsontree.Node]bool{} // The hooks of a group share their matcher.
	for _, hook := range hooks {
		if hook.IsGuard() != guards {
			continue
		}
		report := func(value *jsontree.Node, fault *diagnosis) {
			if fault != nil {
				found = append(found, hookFinding(hook, value, fault))
			}
		}
		report(hook.Node.Get("if"), conditionFault(hook.Hook))
		report(hook.Node.Get("command"), commands.fault(hook))
		if !seenMatcher[hook.Matcher] && slices.Contains(claudecode.ToolEvents, hook.Event) {
			report(hook.Matcher, matcherFault(hook.Matcher.Str(), in.Version))
		}
		seenMatcher[hook.Matcher] = true
	}
	return found
}

func hookFinding(hook placedHook, value *jsontree.Node, fault *diagnosis) finding.Finding {
	name, isGrave := "this hook", fault.endsJob
	switch {
	case hook.plugin.Dir != "":
		name = "a guard of the plugin " + settings.Shorten(hook.plugin.Name())
		isGrave = !hook.plugin.IsFromMarketplace
	case hook.IsGuard():
		name, isGrave = "this guard", true
	}
	f := finding.Finding{
		Severity: errorIf(fault.certain && isGrave), Location: hook.locate(value), Subject: value.Str(),
		Message: name + " " + fault.effect, Why: fault.why, Cure: fault.cure,
	}
	// A value from frontmatter has no place of its own to replace.
	if fault.replacement != "" && hook.isJSON {
		f.Replacement = jsontree.Quote(fault.replacement)
	}
	return f
}
