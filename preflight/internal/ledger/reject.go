package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

const maxLoadedSize = 2 << 20

// Rejection is a reason for claude to discard a whole file.
type Rejection struct {
	// Node is the offending value and Subject its path, if one value is at fault.
	Node    *jsontree.Node
	Subject string
	// Span is nil if the fault has no place.
	Span        *source.Span
	Problem     string
	Cure        string
	Replacement string
}

// shapes are the few mistakes that people make and that every measured release rejects. They serve
// where there is no claude to ask, and to explain its verdict; they never overrule it.
var shapes = []struct {
	paths string
	want  string
	fits  func(*jsontree.Node) bool
}{
	{"permissions env sandbox", "an object", func(n *jsontree.Node) bool { return n.Is(jsontree.Object) }},
	{"permissions.allow permissions.ask permissions.deny", "a list", func(n *jsontree.Node) bool { return n.Is(jsontree.Array) }},
	{"permissions.additionalDirectories", "a list of strings", isStringList},
	{"model apiKeyHelper", "a string", func(n *jsontree.Node) bool { return n.Is(jsontree.String) }},
	{
		"sandbox.enabled disableAllHooks enableAllProjectMcpServers includeCoAuthoredBy alwaysThinkingEnabled respectGitignore",
		"true or false", func(n *jsontree.Node) bool { return n.Is(jsontree.True) || n.Is(jsontree.False) },
	},
	{"permissions.defaultMode", "one of " + strings.Join(claudecode.SettingsModes, ", "), func(n *jsontree.Node) bool {
		return slices.Contains(claudecode.SettingsModes, n.Str()) || n.Str() == "manual"
	}},
	{"permissions.disableBypassPermissionsMode", `"disable"`, func(n *jsontree.Node) bool { return n.Str() == "disable" }},
	{"cleanupPeriodDays", "a number above 0", isPositive},
}

func isStringList(n *jsontree.Node) bool {
	return n.Is(jsontree.Array) && !slices.ContainsFunc(n.Items(), func(item *jsontree.Node) bool { return !item.Is(jsontree.String) })
}

func isPositive(n *jsontree.Node) bool {
	value, _ := strconv.ParseFloat(n.Text, 64)
	return n.Is(jsontree.Number) && value > 0
}

// Reject returns why every measured release discards the file, or nil.
func Reject(file *settings.File) *Rejection {
	if rejection := rejectText(file); rejection != nil || file.Root == nil {
		return rejection
	}
	if !file.Root.Is(jsontree.Object) {
		return &Rejection{Span: &file.Root.Span, Problem: "it is not a JSON object", Cure: "Put the settings between { and }."}
	}
	if file.Scope == settings.Managed {
		return nil // Claude keeps the valid parts of a policy.
	}
	for _, shape := range shapes {
		for path := range strings.FieldsSeq(shape.paths) {
			if node := file.At(path); node != nil && !shape.fits(node) {
				return wrongShape(path, node, shape.want, shape.fits)
			}
		}
	}
	for i, group := range file.At("hooks." + settings.GuardEvent).Items() {
		path := fmt.Sprintf("hooks.%s.%d", settings.GuardEvent, i)
		if !group.Get("hooks").Is(jsontree.Array) {
			return wrongShape(path, group, `an object with a "hooks" list`, nil)
		}
		for j, hook := range group.Get("hooks").Items() {
			if kind := hook.Get("type"); kind == nil || kind.Str() == "command" && !hook.Get("command").Is(jsontree.String) {
				return wrongShape(fmt.Sprintf("%s.hooks.%d", path, j), hook, `like {"type": "command", "command": "…"}`, nil)
			}
		}
	}
	return nil
}

// rejectText finds the faults that a copy of the parsed file would not have.
func rejectText(file *settings.File) *Rejection {
	var syntax *jsontree.SyntaxError
	switch {
	case file.Err != nil:
		return &Rejection{Problem: "cannot be read: " + file.Err.Error(), Cure: "Make it a readable file of at most 2 MiB."}
	case errors.As(file.Broken, &syntax):
		return &Rejection{Span: &syntax.Span, Problem: syntax.Problem, Cure: syntax.Cure}
	case len(file.Raw) > maxLoadedSize:
		return &Rejection{Problem: "it is larger than the 2 MiB that claude reads", Cure: "Make it smaller."}
	}
	return nil
}

func wrongShape(path string, node *jsontree.Node, want string, fits func(*jsontree.Node) bool) *Rejection {
	rejection := &Rejection{Node: node, Subject: path, Span: &node.Span, Problem: path + " must be " + want, Cure: "Correct it, or remove it."}
	if fits == nil {
		return rejection
	}
	guesses := []string{"[" + jsontree.Quote(node.Text) + "]", node.Text}
	if node.Is(jsontree.True) {
		guesses = []string{`"disable"`}
	} else if !node.Is(jsontree.String) || path == "env" {
		return rejection
	}
	for _, guess := range guesses {
		if parsed, _ := jsontree.Parse(source.Inline("", guess)); parsed != nil && fits(parsed) && !parsed.Is(jsontree.Object) &&
			(!node.Is(jsontree.True) || want == guess) {
			rejection.Replacement, rejection.Cure = guess, "Use "+guess+"."
		}
	}
	return rejection
}

// hasOddHooks reports whether the doctor should look at the hooks, which the log does not list.
func hasOddHooks(file *settings.File) bool {
	hooks := file.At("hooks")
	if hooks != nil && !hooks.Is(jsontree.Object) {
		return true
	}
	return slices.ContainsFunc(hooks.Members(), func(event *jsontree.Node) bool {
		return !slices.Contains(claudecode.HookEvents.All(), event.Key) || !event.Is(jsontree.Array) || slices.ContainsFunc(event.Items(), isOddGroup)
	})
}

func isOddGroup(group *jsontree.Node) bool {
	matcher, hooks := group.Get("matcher"), group.Get("hooks")
	return matcher != nil && !matcher.Is(jsontree.String) || !hooks.Is(jsontree.Array) || slices.ContainsFunc(hooks.Items(), isOddHook)
}

func isOddHook(hook *jsontree.Node) bool {
	needs := map[string]string{"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "tool"}
	return hook.Get(needs[hook.Get("type").Str()]).Str() == "" || slices.ContainsFunc(hook.Members(), func(field *jsontree.Node) bool {
		switch field.Key {
		case "timeout":
			return !isPositive(field)
		case "async", "asyncRewake", "once":
			return !field.Is(jsontree.True) && !field.Is(jsontree.False)
		case "args":
			return !isStringList(field)
		case "if", "statusMessage", "shell":
			return !field.Is(jsontree.String)
		}
		return false
	})
}
