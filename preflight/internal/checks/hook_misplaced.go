package checks

import (
	"cmp"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// findMisplacedGuards finds guards in a file that only a plugin would have. Another tool may read it, so it only warns.
func findMisplacedGuards(in *Input, loaded []placedHook) (found []finding.Finding) {
	for _, name := range []string{"hooks.json", "hooks/hooks.json"} {
		file := source.Read(in.Root, filepath.Join(in.Dir, ".claude", name))
		if file == nil {
			continue
		}
		root, _ := jsontree.Parse(file) // What can be made out is enough.
		hooks := settings.Hooks(cmp.Or(root.Get("hooks"), root))
		if !losesGuard(hooks, plainHooks(loaded)) {
			continue
		}
		found = append(found, finding.Finding{
			Severity: finding.Warning, Location: file.Whole(), Subject: file.Name,
			Message: "claude looks for no guard in this file",
			Cure:    `Move its events under "hooks" in .claude/settings.json.`,
		})
	}
	return found
}

func plainHooks(placed []placedHook) []settings.Hook {
	hooks := make([]settings.Hook, len(placed))
	for i, hook := range placed {
		hooks[i] = hook.Hook
	}
	return hooks
}

// losesGuard reports whether a guard among the dropped hooks has no copy among those that are kept.
func losesGuard(dropped, kept []settings.Hook) bool {
	type identity struct{ trigger, command string }
	isKept := map[identity]bool{}
	for _, hook := range kept {
		isKept[identity{hook.Trigger, hook.Node.Get("command").Str()}] = true
	}
	return slices.ContainsFunc(dropped, func(hook settings.Hook) bool {
		return hook.IsGuard() && !isKept[identity{hook.Trigger, hook.Node.Get("command").Str()}]
	})
}
