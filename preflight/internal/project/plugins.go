package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// maxPluginBytes bounds what is read of all plugins together. Past it, their hooks are not known.
const maxPluginBytes = 16 << 20

// Plugin is a plugin's files, as far as this machine has them.
type Plugin struct {
	// Dir is empty if there is no copy here.
	Dir string
	// IsFromMarketplace is true if claude may load another copy than the one in Dir.
	IsFromMarketplace bool
	// IsSeeded is true if a seed directory has it, from which claude takes it as it would from a marketplace.
	IsSeeded bool
	// entry is the plugin's entry in its marketplace's catalogue, if there is a copy of that.
	entry *jsontree.Node
	store *PluginStore
}

func (p Plugin) manifest() *ServerFile {
	return p.store.read(p.Dir, claudecode.PluginFolder, "plugin.json")
}

// Name returns the name of a plugin that has a copy here.
func (p Plugin) Name() string {
	return cmp.Or(p.manifest().Root.Get("name").Str(), filepath.Base(p.Dir))
}

// Hooks returns the hooks that the plugin is known to hold.
func (p Plugin) Hooks() []settings.Hook {
	hooks := settings.Hooks(p.entry.Get("hooks"))
	if p.Dir == "" {
		return hooks
	}
	files := []string{"hooks/hooks.json"}
	for _, item := range p.manifest().Root.Get("hooks").OneOrMany() {
		hooks = append(hooks, settings.Hooks(cmp.Or(item.Get("hooks"), item))...)
		if item.Str() != "" {
			files = append(files, filepath.Clean(item.Str()))
		}
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		hooks = append(hooks, settings.Hooks(p.store.read(p.Dir, file).Root.Get("hooks"))...)
	}
	return hooks
}

// IsElsewhere reports whether the plugin's marketplace is known to point to a further repository or package.
func (p Plugin) IsElsewhere() bool { return p.entry.Get("source").Is(jsontree.Object) }

// IsPlugin reports whether a folder has a plugin's manifest.
func IsPlugin(dir string) bool {
	return source.Exists(filepath.Join(dir, claudecode.PluginFolder, "plugin.json"))
}

// SkillPlugins returns the folders under the .claude/skills of dir that are plugins.
func SkillPlugins(dir string) []string {
	var plugins []string
	skills := filepath.Join(dir, ".claude", "skills")
	entries, _ := os.ReadDir(skills) // A folder that cannot be read is reported with the skills.
	for _, entry := range entries {
		folder := filepath.Join(skills, entry.Name())
		if IsPlugin(folder) {
			plugins = append(plugins, folder)
		}
	}
	return plugins
}

// SkillPluginServers returns the servers of the plugins under .claude/skills, named "plugin:PLUGIN:SERVER".
// A terminal session asks about them as it does about those in .mcp.json.
func (p *Project) SkillPluginServers() (servers []Server) {
	for _, plugin := range p.PluginStore("", "").AmongSkills() {
		manifest := plugin.manifest()
		name := manifest.Root.Get("name").Str()
		if name == "" || manifest.IsUTF16() || !p.enablesSkillPlugin(name, manifest.Root) {
			continue
		}
		add := func(file *ServerFile, list *jsontree.Node) {
			if list == nil || file.IsUTF16() {
				return
			}
			// Here the key around the servers is optional.
			for _, node := range cmp.Or(list.Get(ServersKey), list).Members() {
				servers = append(servers, Server{Name: "plugin:" + name + ":" + node.Key, File: file, Node: node})
			}
		}
		usual := plugin.store.read(plugin.Dir, ".mcp.json")
		add(usual, usual.Root)
		for _, item := range manifest.Root.Get(ServersKey).OneOrMany() {
			add(manifest, item)
			if item.Str() != "" {
				named := plugin.store.read(plugin.Dir, item.Str())
				add(named, named.Root)
			}
		}
	}
	return servers
}

func (p *Project) enablesSkillPlugin(name string, manifest *jsontree.Node) bool {
	for _, file := range slices.Backward(p.Files) {
		setting := file.Root.Get("enabledPlugins", name+"@skills-dir")
		if setting != nil && file.MayLoad() {
			return !setting.Is(jsontree.False)
		}
	}
	return !manifest.Get("defaultEnabled").Is(jsontree.False)
}
