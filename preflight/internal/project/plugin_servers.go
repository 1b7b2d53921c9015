package project

import (
	"cmp"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

// SkillPluginServers returns the servers of the plugins under .claude/skills, named "plugin:PLUGIN:SERVER".
// A terminal session asks about them as it does about those in .mcp.json.
func (p *Project) SkillPluginServers() (servers []Server) {
	budget := maxPluginBytes
	read := func(path ...string) *ServerFile {
		if budget < 0 {
			return &ServerFile{}
		}
		file := p.ReadServerFile(settings.Project, filepath.Join(path...))
		if file == nil {
			return &ServerFile{}
		}
		budget -= len(file.Raw)
		if file.Broken != nil {
			return &ServerFile{}
		}
		return file
	}

	for _, plugin := range p.PluginStore("", "").AmongSkills() {
		manifest := read(plugin.Dir, claudecode.PluginFolder, "plugin.json")
		name := manifest.Root.Get("name").Str()
		if name == "" || !p.enablesSkillPlugin(name, manifest.Root) {
			continue
		}
		add := func(file *ServerFile, list *jsontree.Node) {
			// Here the key around the servers is optional.
			for _, node := range cmp.Or(list.Get(ServersKey), list).Members() {
				servers = append(servers, Server{Name: "plugin:" + name + ":" + node.Key, File: file, Node: node})
			}
		}
		usual := read(plugin.Dir, ".mcp.json")
		add(usual, usual.Root)
		declared := manifest.Root.Get(ServersKey)
		for _, item := range slices.Concat(declared.Items(), []*jsontree.Node{declared}) {
			add(manifest, item)
			if item.Str() != "" {
				named := read(plugin.Dir, item.Str())
				add(named, named.Root)
			}
		}
	}
	return servers
}

func (p *Project) enablesSkillPlugin(name string, manifest *jsontree.Node) bool {
	for _, file := range slices.Backward(p.Files) {
		setting := file.Root.Get("enabledPlugins", name+"@skills-dir")
		if setting != nil && !file.Unread() && file.Broken == nil {
			return !setting.Is(jsontree.False)
		}
	}
	return !manifest.Get("defaultEnabled").Is(jsontree.False)
}
