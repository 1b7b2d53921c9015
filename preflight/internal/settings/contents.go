package settings

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
)

// List is the list that an entry stands in.
type List string

// The lists.
const (
	Allow     List = "allow"
	Ask       List = "ask"
	Deny      List = "deny"
	Directory List = "directory"
)

// Lists are in the order in which they are shown.
var Lists = []List{Allow, Ask, Deny, Directory}

// Key is the list's key under "permissions".
func (l List) Key() string {
	if l == Directory {
		return "additionalDirectories"
	}
	return string(l)
}

// Restricts reports whether the list takes permission away.
func (l List) Restricts() bool { return l == Deny || l == Ask }

// Entry is one rule or additional directory.
type Entry struct {
	rule.Placed
	List List
	File *File
	Node *jsontree.Node
}

// Locate returns the entry's place.
func (e *Entry) Locate() finding.Location { return e.File.Locate(e.Node.Span) }

// Where is "file:line", to mention the entry in a message about another. A flag's value has no line.
func (e *Entry) Where() string {
	if e.File.Path == "" {
		return e.File.Name
	}
	return fmt.Sprintf("%s:%d", e.File.Name, e.File.Line(e.Node.Span.Start))
}

// Hook is one handler of one event.
type Hook struct {
	Event string
	// Trigger is the event and the matcher, as in "PreToolUse Bash".
	Trigger string
	Matcher *jsontree.Node
	Node    *jsontree.Node
}

// GuardEvent is the event whose hooks can stop a tool call.
const GuardEvent = "PreToolUse"

// IsGuard reports whether the hook can stop a tool call.
func (h Hook) IsGuard() bool {
	return h.Event == GuardEvent && !h.Node.Get("async").Is(jsontree.True) && !h.Node.Get("asyncRewake").Is(jsontree.True)
}

// Key is the same for hooks that do the same.
func (h Hook) Key() string {
	return h.Trigger + h.Node.Canonical(nil)
}

// Contents is what a file, or a part of one, declares about permissions.
type Contents struct {
	Entries []*Entry
	Hooks   []Hook
	Sandbox bool
}

// Collect returns what a value would declare if it stood at this path of keys in the file.
func (f *File) Collect(value *jsontree.Node, path ...string) Contents {
	root := value
	for i := len(path) - 1; i >= 0; i-- {
		member := *root
		member.Key = path[i]
		root = &jsontree.Node{Kind: jsontree.Object, Children: []*jsontree.Node{&member}}
	}
	contents := Contents{Sandbox: root.Get("sandbox", "enabled").Is(jsontree.True), Hooks: Hooks(root.Get("hooks"))}
	for _, list := range Lists {
		for _, item := range root.Get("permissions", list.Key()).Items() {
			contents.Entries = append(contents.Entries, f.entry(list, item))
		}
	}
	return contents
}

func (f *File) entry(list List, node *jsontree.Node) *Entry {
	parsed := rule.Parse(node.Text)
	if !node.Is(jsontree.String) {
		parsed = rule.Rule{Text: node.Masked(), Flaw: rule.NoTool}
	}
	placed := rule.Placed{Rule: parsed, At: f.Anchors, Restricts: list.Restricts()}
	return &Entry{Placed: placed, List: list, File: f, Node: node}
}

// Hooks returns the handlers in a "hooks" object.
func Hooks(events *jsontree.Node) []Hook {
	var hooks []Hook
	for _, event := range events.Members() {
		eventName := Shorten(event.Key)
		for _, group := range event.Items() {
			matcher := group.Get("matcher")
			trigger := strings.TrimSuffix(eventName+" "+Shorten(matcher.Str()), " ")
			for _, handler := range group.Get("hooks").Items() {
				hooks = append(hooks, Hook{Event: event.Key, Trigger: trigger, Matcher: matcher, Node: handler})
			}
		}
	}
	return hooks
}

// Shorten bounds a name that is repeated for each thing under it. Different names stay different.
func Shorten(name string) string {
	const limit = 300
	if len(name) <= limit {
		return name
	}
	return fmt.Sprintf("%s… sha256:%x", strings.ToValidUTF8(name[:limit], ""), sha256.Sum256([]byte(name)))
}

// Tally counts the contents in words, such as "3 deny rules, 1 hook". It is empty if there are none.
func (c Contents) Tally() string {
	counts := map[List]int{}
	for _, entry := range c.Entries {
		counts[entry.List]++
	}
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %s", n, many))
		}
	}
	for _, list := range []List{Deny, Ask, Allow} {
		add(counts[list], string(list)+" rule", string(list)+" rules")
	}
	add(counts[Directory], "additional directory", "additional directories")
	add(len(c.Hooks), "hook", "hooks")
	if c.Sandbox {
		parts = append(parts, "the sandbox")
	}
	return strings.Join(parts, ", ")
}
