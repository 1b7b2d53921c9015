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
	// IsStranded is true if it was installed from a marketplace in a folder, and that folder is gone.
	IsStranded bool
	// IsUnlisted is true if its marketplace is a folder of this machine, and has no plugin of that name.
	IsUnlisted bool
	// entry is the plugin's entry in its marketplace's catalogue, if there is a copy of that.
	entry *jsontree.Node
	store *PluginStore
}

// Manifest returns the manifest of a plugin that has a copy here, sound or not. It has no File if there is none.
func (p Plugin) Manifest() *ServerFile {
	return p.store.readAsItIs(p.Dir, claudecode.PluginFolder, "plugin.json")
}

// Name returns the name of a plugin that has a copy here.
func (p Plugin) Name() string {
	return cmp.Or(p.Manifest().Root.Get("name").Str(), filepath.Base(p.Dir))
}

// HookList is a place where a plugin declares hooks.
type HookList struct {
	File *ServerFile
	// Node is the file's root, or the object in the manifest. For a broken file it is as much as could be made out.
	Node *jsontree.Node
	// IsInline is true if the list stands in the manifest.
	IsInline bool
}

// Events returns the object in which claude looks for the events, or nil.
func (l HookList) Events() *jsontree.Node {
	if l.IsInline {
		return l.Node
	}
	return l.Node.Get("hooks")
}

// HookLists returns the lists of a plugin that has a copy here, sound or not.
func (p Plugin) HookLists() []HookList {
	var lists []HookList
	manifest := p.Manifest()
	names := []string{"hooks/hooks.json"}
	for _, item := range manifest.Root.Get("hooks").OneOrMany() {
		if item.Str() == "" {
			lists = append(lists, HookList{File: manifest, Node: item, IsInline: true})
		} else {
			names = append(names, filepath.Clean(item.Str()))
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		file := p.store.readAsItIs(p.Dir, name)
		if file.File != nil {
			lists = append(lists, HookList{File: file, Node: file.Root})
		}
	}
	return lists
}

// Hooks returns the hooks that the plugin is known to hold.
func (p Plugin) Hooks() []settings.Hook {
	hooks := settings.Hooks(p.entry.Get("hooks"))
	if p.Dir == "" {
		return hooks
	}
	for _, list := range p.HookLists() {
		if list.File.Broken == nil {
			hooks = append(hooks, settings.Hooks(cmp.Or(list.Node.Get("hooks"), list.Events()))...)
		}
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
		manifest := plugin.Manifest()
		name := manifest.Root.Get("name").Str()
		if name == "" || manifest.Broken != nil || manifest.IsUTF16() || !p.EnablesSkillPlugin(plugin) {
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

// EnablesSkillPlugin reports whether a plugin under .claude/skills is switched on.
func (p *Project) EnablesSkillPlugin(plugin Plugin) bool {
	name := plugin.Name()
	for _, file := range slices.Backward(p.Files) {
		setting := file.Root.Get("enabledPlugins", name+"@skills-dir")
		if setting != nil && file.MayLoad() {
			return !setting.Is(jsontree.False)
		}
	}
	return !plugin.Manifest().Root.Get("defaultEnabled").Is(jsontree.False)
}
