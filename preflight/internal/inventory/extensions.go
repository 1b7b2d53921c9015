package inventory

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// hooks takes each handler. It also takes whole what has an odd shape, since claude may reject the file for it.
func (t *taker) hooks(from Item, prefix string, events *jsontree.Node) {
	for _, hook := range settings.Hooks(events) {
		item := from
		item.Grants, item.Restricts = true, hook.IsGuard()
		t.add(item, Hook, prefix+hook.Trigger, hook.Node)
	}
	for _, event := range events.Members() {
		isRegular := pathStep(event.Key) == event.Key && event.Is(jsontree.Array)
		if !isRegular || slices.ContainsFunc(event.Items(), isOddGroup) {
			from.IsOpaque = true
			t.add(from, Setting, prefix+"hooks."+pathStep(event.Key), event)
		}
	}
}

func isOddGroup(group *jsontree.Node) bool {
	return !group.Get("hooks").Is(jsontree.Array) || slices.ContainsFunc(group.Members(), func(m *jsontree.Node) bool {
		return m.Key != "hooks" && (m.Key != "matcher" || !m.Is(jsontree.String))
	})
}

func (t *taker) serverFile(dir string) {
	file := t.project.ReadServerFile(settings.Project, filepath.Join(dir, ".mcp.json"))
	if file == nil {
		return
	}
	if file.Broken != nil || file.Root != nil && !file.Root.Is(jsontree.Object) {
		t.unreadable(file.File)
	}
	// The nearest file wins for a name, so it matters which one a server is in.
	prefix := ""
	if dir != t.project.Dir {
		prefix = file.Name + ": "
	}
	from := inProject(file.File)
	for _, member := range file.Root.Members() {
		if member.Key == project.ServersKey && member.Is(jsontree.Object) {
			t.servers(from, prefix, member)
		} else if member.Key != "$schema" && !file.IsLinkedOut() {
			other := from
			other.IsOpaque = true
			t.add(other, Setting, file.Name+": "+pathStep(member.Key), member)
		}
	}
}

func (t *taker) servers(from Item, prefix string, servers *jsontree.Node) {
	from.Grants = true
	for _, server := range servers.Members() {
		name := prefix + strings.ReplaceAll(server.Key, ": ", `:\u0020`) // A name cannot pass for a prefix.
		t.add(from, MCPServer, name, renamed(server, "server"))
		helper := server.Get("headersHelper")
		if helper != nil {
			item := from
			item.NeedsTrust = true
			t.add(item, Helper, name+" headersHelper", renamed(helper, "command"))
		}
	}
}
