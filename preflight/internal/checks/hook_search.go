package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

const maxHookScript = 64 << 10

// hookSearch returns a function that gives the first find in a hook's command, or else at the start of a script
// that it runs. No script is read twice.
func (in *Input) hookSearch(find func(text string) string) func(placedHook) string {
	inScript := map[string]string{}
	searchScript := func(path string) string {
		_, isKnown := inScript[path]
		if !isKnown && (in.OnMachine || source.Within(in.Root, path)) {
			inScript[path] = find(startOf(in.Root, path))
		}
		return inScript[path]
	}
	return func(hook placedHook) string {
		found := find(hook.Node.Get("command").Str())
		for _, call := range shell.Needs(hook.Node, hook.place(in)) {
			if found == "" && call.Script() != "" {
				found = searchScript(call.Path(call.Script()))
			}
		}
		return found
	}
}

func startOf(root, path string) string {
	script := source.ReadStart(root, path, maxHookScript)
	if script == nil {
		return ""
	}
	return script.Text
}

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
	search := in.hookSearch(find)
	var deciding []DecidingHook
	for _, hook := range in.declaredHooks() {
		decides := hook.IsGuard() || hook.Event == "PermissionRequest"
		if hook.isJSON && decides && matchesAny(hook.Matcher.Str(), tools) {
			deciding = append(deciding, DecidingHook{hook.Hook, hook.locate(hook.Node), search(hook)})
		}
	}
	return deciding
}
