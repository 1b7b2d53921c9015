package checks

import (
	"regexp"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
)

// DecidingHook is a hook that can block or approve a call.
type DecidingHook struct {
	settings.Hook
	At finding.Location
	// Found is the first find in its command or its scripts.
	Found string
}

// DecidingHooks returns the settings' hooks that can block or approve a call to one of the tools.
func (in *Input) DecidingHooks(tools []string, find func(text string) string) []DecidingHook {
	if len(tools) == 0 {
		return nil
	}
	search := newHookSearch(in, find)
	var deciding []DecidingHook
	for _, hook := range in.declaredHooks() {
		decides := hook.IsGuard() || hook.Event == "PermissionRequest"
		if hook.isJSON && decides && matchesAny(hook.Matcher.Str(), tools) {
			deciding = append(deciding, DecidingHook{hook.Hook, hook.locate(hook.Node), search.in(hook)})
		}
	}
	return deciding
}

// matchesAny takes a pattern that it cannot read to match.
func matchesAny(matcher string, tools []string) bool {
	if nameList().MatchString(matcher) {
		return slices.ContainsFunc(matcherNames(matcher), func(name string) bool { return slices.Contains(tools, name) })
	}
	pattern, err := regexp.Compile(matcher[:min(len(matcher), maxMatcher)])
	return err != nil || slices.ContainsFunc(tools, pattern.MatchString)
}
