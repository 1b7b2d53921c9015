package ledger

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// fromDoctor returns the first complaint that costs the whole file, or nil.
func fromDoctor(file *settings.File, complaints []probe.Complaint) *Rejection {
	for _, complaint := range complaints {
		if complaint.SkipsEntry {
			continue
		}
		path := complaint.Path
		if complaint.StrayGuard {
			path = strayGuardKey(file)
		}
		rejection := &Rejection{Node: Blamed(file, path), Subject: path, Problem: complaint.Problem, Cure: correctIt}
		if path != "" {
			rejection.Problem = path + ": " + complaint.Problem
		}
		if rejection.Node != nil {
			rejection.Span = &rejection.Node.Span
		}
		return rejection
	}
	return nil
}

// strayGuardKey finds where guard hooks stand instead, since the doctor names only where they should.
func strayGuardKey(file *settings.File) string {
	for _, member := range file.Root.Members() {
		for _, event := range []string{settings.GuardEvent, "PermissionRequest"} {
			if member.Key == event || member.Key != "hooks" && member.Get(event) != nil {
				return member.Key
			}
		}
	}
	return "hooks"
}

// Blamed returns the value at the path of a complaint, or the nearest one around it.
func Blamed(file *settings.File, path string) *jsontree.Node {
	for keys := strings.Split(path, "."); len(keys) > 0; keys = keys[:len(keys)-1] {
		node := file.Root.Get(keys...)
		if node != nil {
			return node
		}
	}
	return nil
}

// hasOddHooks reports whether the doctor should look at the hooks, which the log does not list.
func hasOddHooks(file *settings.File) bool {
	hooks := file.At("hooks")
	if hooks != nil && !hooks.Is(jsontree.Object) {
		return true
	}
	events := claudecode.HookEvents
	return slices.ContainsFunc(hooks.Members(), func(event *jsontree.Node) bool {
		isSound := slices.Contains(events, event.Key) && event.Is(jsontree.Array)
		return !isSound || slices.ContainsFunc(event.Items(), isOddGroup)
	})
}

func isOddGroup(group *jsontree.Node) bool {
	matcher, hooks := group.Get("matcher"), group.Get("hooks")
	isSound := (matcher == nil || matcher.Is(jsontree.String)) && hooks.Is(jsontree.Array)
	return !isSound || slices.ContainsFunc(hooks.Items(), isOddHook)
}

func isOddHook(hook *jsontree.Node) bool {
	needed := claudecode.HookFields[hook.Get("type").Str()]
	return hook.Get(needed).Str() == "" || slices.ContainsFunc(hook.Members(), isOddField)
}

func isOddField(field *jsontree.Node) bool {
	switch field.Key {
	case "timeout":
		return !isPositive(field)
	case "async", "asyncRewake", "once":
		return !isBoolean(field)
	case "args":
		return !isStringList(field)
	case "if", "statusMessage", "shell":
		return !field.Is(jsontree.String)
	}
	return false
}
