package ledger

import (
	"cmp"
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

const correctIt = "Correct it, or remove it."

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

// shape is what the values at some paths of keys have to be.
type shape struct {
	paths []string
	want  string
	fits  func(*jsontree.Node) bool
}

// shapes serve where there is no claude to ask, and to explain its verdict. They never overrule it.
var shapes = []shape{
	{claudecode.ObjectKeys, "an object", func(n *jsontree.Node) bool { return n.Is(jsontree.Object) }},
	{claudecode.ListKeys, "a list", func(n *jsontree.Node) bool { return n.Is(jsontree.Array) }},
	{[]string{"permissions.additionalDirectories"}, "a list of strings", isStringList},
	{claudecode.StringKeys, "a string", isString},
	{claudecode.BooleanKeys, "true or false", isBoolean},
	{[]string{claudecode.ModeKey}, "one of " + strings.Join(claudecode.SettingsModes, ", "), isMode},
	{[]string{"permissions.disableBypassPermissionsMode"}, `"disable"`, isDisable},
	{[]string{"cleanupPeriodDays"}, "a number above 0", isPositive},
}

func isString(n *jsontree.Node) bool  { return n.Is(jsontree.String) }
func isBoolean(n *jsontree.Node) bool { return n.Is(jsontree.True) || n.Is(jsontree.False) }
func isDisable(n *jsontree.Node) bool { return n.Str() == "disable" }

func isMode(n *jsontree.Node) bool {
	return slices.Contains(claudecode.SettingsModes, n.Str()) || n.Str() == "manual"
}

func isStringList(n *jsontree.Node) bool {
	return n.Is(jsontree.Array) && !slices.ContainsFunc(n.Items(), func(n *jsontree.Node) bool { return !isString(n) })
}

func isPositive(n *jsontree.Node) bool {
	value, _ := strconv.ParseFloat(n.Text, 64)
	return n.Is(jsontree.Number) && value > 0
}

// Reject returns why every measured release discards the file, or nil.
func Reject(file *settings.File) *Rejection {
	rejection := rejectText(file)
	if rejection != nil || file.Root == nil {
		return rejection
	}
	if !file.Root.Is(jsontree.Object) {
		return &Rejection{
			Span:    &file.Root.Span,
			Problem: "it is not a JSON object",
			Cure:    "Put the settings between { and }.",
		}
	}
	if file.Scope == settings.Managed {
		return nil // Claude keeps the valid parts of a policy.
	}
	return cmp.Or(rejectShapes(file), rejectGuards(file))
}

func rejectShapes(file *settings.File) *Rejection {
	for _, shape := range shapes {
		for _, path := range shape.paths {
			node := file.At(path)
			if node == nil || shape.fits(node) {
				continue
			}
			rejection := wrongShape(path, node, shape.want)
			rejection.Replacement = shape.mend(node)
			if rejection.Replacement != "" {
				rejection.Cure = "Use " + rejection.Replacement + "."
			}
			return rejection
		}
	}
	return nil
}

// mend returns the value that was probably meant, as source text, or "".
func (s shape) mend(node *jsontree.Node) string {
	if node.Is(jsontree.True) && slices.Contains(s.paths, "permissions.disableBypassPermissionsMode") {
		return s.want
	}
	if !node.Is(jsontree.String) {
		return ""
	}
	unquoted, listed := node.Text, "["+jsontree.Quote(node.Text)+"]"
	for _, guess := range []string{unquoted, listed} {
		parsed, _ := jsontree.Parse(source.Inline("", guess))
		// An object may be an env, whose values are never shown.
		if parsed != nil && s.fits(parsed) && !parsed.Is(jsontree.Object) {
			return guess
		}
	}
	return ""
}

func rejectGuards(file *settings.File) *Rejection {
	for i, group := range file.At("hooks." + settings.GuardEvent).Items() {
		path := fmt.Sprintf("hooks.%s.%d", settings.GuardEvent, i)
		if !group.Get("hooks").Is(jsontree.Array) {
			return wrongShape(path, group, `an object with a "hooks" list`)
		}
		for j, hook := range group.Get("hooks").Items() {
			kind := hook.Get("type")
			if kind == nil || kind.Str() == "command" && !isString(hook.Get("command")) {
				return wrongShape(fmt.Sprintf("%s.hooks.%d", path, j), hook, `like {"type": "command", "command": "…"}`)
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
	case len(file.Raw) > claudecode.MaxSettingsSize:
		return &Rejection{Problem: "it is larger than the 2 MiB that claude reads", Cure: "Make it smaller."}
	}
	return nil
}

func wrongShape(path string, node *jsontree.Node, want string) *Rejection {
	return &Rejection{Node: node, Subject: path, Span: &node.Span, Problem: path + " must be " + want, Cure: correctIt}
}
