package lock

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// format1Keys are the only settings that format 1 recorded, beside those with a kind of their own.
var format1Keys = strings.Fields(`enableAllProjectMcpServers enabledMcpjsonServers enabledPlugins extraKnownMarketplaces
	disableAllHooks agent allowedHttpHookUrls httpHookAllowedEnvVars permissions.disableBypassPermissionsMode
	permissions.disableAutoMode disableAutoMode disabledMcpjsonServers deniedMcpServers disableSkillShellExecution`)

// inFormat1 returns the entries that a lock of format 1 has for an item.
// If there are none and the item is not known to grant, it passes: that lock cannot say whether it is new.
func inFormat1(root string, item inventory.Item) (entries []Entry, passes bool) {
	add := func(kind, name, value string) {
		entries = append(entries, Entry{Kind: kind, Scope: item.Scope, Name: name, Value: []byte(value)})
	}
	name := strings.TrimSuffix(item.Name, "[]")
	switch item.Kind {
	case inventory.Env:
		add(item.Kind, item.Name, format1Digest(item.Value))
	case inventory.Script:
		digest := strings.TrimSuffix(item.Value.Text, inventory.Executable)
		if !source.Within(root, source.Physical(item.File.Path)) {
			digest = "a link out of the repository"
		}
		add(item.Kind, item.Name, jsontree.Quote(digest))
		return entries, !item.Grants
	case inventory.Helper, inventory.Hook, inventory.Mode, inventory.Frontmatter:
		if strings.HasSuffix(name, " headersHelper") {
			return nil, true // It is part of its server.
		}
		add(item.Kind, item.Name, format1Value(item.Value))
	case inventory.MCPServer:
		if strings.HasSuffix(item.File.Name, ".mcp.json") {
			name = strings.TrimPrefix(name, item.File.Name+": ")
		}
		add(item.Kind, name, format1Value(item.Value))
	case inventory.Field:
		// An agent ignores a skill's fields, but format 1 recorded them.
		kind := format1Fields[strings.TrimPrefix(name, item.File.Name+": ")]
		if kind == "" {
			break
		}
		for _, list := range item.Value.OneOrMany() {
			for _, tool := range rule.Split(list.Str()) {
				add(kind, item.File.Name+": "+tool, "")
			}
		}
	case inventory.Setting, inventory.Sandbox:
		if item.Kind == inventory.Sandbox || isFormat1Key(name) {
			leaves(name[:1]+strings.ReplaceAll(name[1:], `"`, ""), item.Value, func(name string, leaf *jsontree.Node) {
				add(item.Kind, name, format1Value(leaf))
			})
			return entries, len(entries) == 0
		}
	case inventory.Order, inventory.Plugin, inventory.PluginFile:
	default:
		add(item.Kind, item.Name, "")
	}
	return entries, len(entries) == 0 && !item.Grants
}

var format1Fields = map[string]string{"allowed-tools": inventory.SkillGrant, "disallowed-tools": inventory.SkillDenial}

func isFormat1Key(path string) bool {
	return slices.ContainsFunc(format1Keys, func(key string) bool { return strings.HasPrefix(path+".", key+".") })
}

// leaves visits the scalars and the list items under a node, down to the third key.
func leaves(name string, node *jsontree.Node, visit func(name string, leaf *jsontree.Node)) {
	switch {
	case node.Is(jsontree.Array) && !secret.Holds(node.Key):
		for _, item := range node.Items() {
			visit(name, item)
		}
	case node.Is(jsontree.Object) && !secret.Holds(node.Key) && strings.Count(name, ".") < 2:
		for _, member := range node.Members() {
			leaves(name+"."+settings.Shorten(member.Key), member, visit)
		}
	default:
		visit(name, node)
	}
}

// format1Value has digests for the values of env and headers, and all else in the clear.
func format1Value(value *jsontree.Node) string {
	return value.Canonical(func(parent, node *jsontree.Node) string {
		if parent != nil && secret.Holds(parent.Key) || secret.Holds(node.Key) && !node.Is(jsontree.Object) {
			return format1Digest(node)
		}
		return ""
	})
}

func format1Digest(node *jsontree.Node) string {
	return jsontree.Quote(inventory.Digest(node.Key + "=" + node.Canonical(nil)))
}
