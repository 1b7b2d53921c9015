package inventory

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

func (t *taker) settings(file *settings.File) {
	if file.Broken != nil || ledger.Reject(file) != nil {
		t.unreadable(file.File)
	}
	from := Item{File: file.File, Scope: file.Scope}
	needsTrust := NeedsTrust(t.project, file)
	t.Items = slices.Grow(t.Items, len(file.Entries)+len(file.Hooks))
	for _, entry := range file.Entries {
		item := from
		item.Span = &entry.Node.Span
		item.Restricts = entry.Restricts != entry.IsNegation()
		item.Grants = !item.Restricts
		item.NeedsTrust = needsTrust && !entry.Restricts
		t.add(item, string(entry.List), entry.Text, nil)
	}
	t.order(file)
	for _, member := range file.Root.Members() {
		from.NeedsTrust = needsTrust && member.Key == claudecode.MarketplacesKey
		t.setting(from, pathStep(member.Key), member)
	}
}

// pathStep writes a key as a part of a path. The quotes keep one key from passing for several.
func pathStep(key string) string {
	if key == "" || strings.ContainsAny(key, `.[" `) {
		return jsontree.Quote(settings.Shorten(key))
	}
	return settings.Shorten(key)
}

// setting takes the value at a path of keys. Whatever it does not know, it takes whole.
func (t *taker) setting(from Item, path string, node *jsontree.Node) {
	isRuleList := slices.ContainsFunc(settings.Lists, func(l settings.List) bool { return path == "permissions."+l.Key() })
	isSet := slices.Contains(claudecode.GrantLists, path) || claudecode.FenceValues[path+"[]"] != ""
	switch {
	case fits(claudecode.DisplayValues[path], node), isRuleList && node.Is(jsontree.Array):
	case isSet && node.Is(jsontree.Array):
		for _, item := range node.Items() {
			t.leaf(from, path+"[]", item)
		}
	case slices.Contains(claudecode.GroupKeys, path) && node.Is(jsontree.Object):
		for _, member := range node.Members() {
			t.setting(from, path+"."+pathStep(member.Key), member)
		}
	case path == "env" && node.Is(jsontree.Object):
		from.Grants, from.IsOpaque = true, true
		for _, variable := range node.Members() {
			t.variables[variable.Key] = variable.Text
			t.add(from, Env, variable.Key, variable)
		}
	case path == "hooks" && node.Is(jsontree.Object):
		t.hooks(from, "", node)
	case path == claudecode.ModeKey:
		t.mode(from, "defaultMode", node)
	case slices.Contains(claudecode.HelperKeys, path):
		from.Grants = true
		t.add(from, Helper, path, renamed(node, "command"))
	case slices.Contains(claudecode.HelperKeys, path+".command") && node.Get("command") != nil:
		t.setting(from, path+".command", node.Get("command"))
		rest := *node
		rest.Children = slices.DeleteFunc(node.Members(), func(member *jsontree.Node) bool { return member.Key == "command" })
		t.leaf(from, path, &rest)
	default:
		t.leaf(from, path, node)
	}
}

func (t *taker) leaf(from Item, path string, node *jsontree.Node) {
	top, _, _ := strings.Cut(strings.TrimSuffix(path, "[]"), ".")
	isGranting := slices.Contains(claudecode.GrantingKeys, top)
	isFence := fits(claudecode.FenceValues[path], node)
	from.Restricts = isFence || path == "sandbox.enabled" && node.Is(jsontree.True)
	from.Grants = isGranting && !from.Restricts && !node.Is(jsontree.False)
	from.IsOpaque = !isGranting && !isPlain(top, node)
	name, isSandbox := strings.CutPrefix(path, "sandbox.")
	if isSandbox {
		t.add(from, Sandbox, name, node)
	} else {
		t.add(from, Setting, name, node)
	}
	if top == claudecode.MarketplacesKey {
		t.marketplace(node.Get("source", "path").Str())
	}
}

// isPlain reports whether the value under a key is known to be no secret.
func isPlain(key string, node *jsontree.Node) bool {
	isKnown := slices.Contains(claudecode.PlainKeys, key) || slices.Contains(claudecode.HelperKeys, key+".command")
	return isKnown || node.Is(jsontree.True) || node.Is(jsontree.False)
}

// patterns has the compiled patterns of fits, which is asked about each item of a list.
var patterns sync.Map

// fits reports whether there is a pattern, and all of the value matches it.
func fits(pattern string, node *jsontree.Node) bool {
	if pattern == "" {
		return false
	}
	compiled, isCompiled := patterns.Load(pattern)
	if !isCompiled {
		compiled = regexp.MustCompile(`^(?:` + pattern + `)$`)
		patterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(node.Canonical(nil))
}

func (t *taker) mode(from Item, name string, mode *jsontree.Node) {
	from.Restricts = mode.Str() == "plan"
	from.Grants = claudecode.Strictness(mode.Str()) == 0
	t.add(from, Mode, name, mode)
}
