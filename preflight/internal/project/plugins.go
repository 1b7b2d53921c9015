package project

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

const manifestDir = ".claude-plugin"

// Plugin is a plugin's files, as far as this machine has them.
type Plugin struct {
	// Dir is empty if there is no copy here.
	Dir string
	// entry is the plugin's entry in its marketplace's catalogue, if there is a copy of that.
	entry *jsontree.Node
}

// Name returns the name of a plugin that has a copy here.
func (p Plugin) Name() string {
	return cmp.Or(readJSON(p.Dir, manifestDir, "plugin.json").Get("name").Str(), filepath.Base(p.Dir))
}

// Hooks returns the hooks that the plugin is known to hold.
func (p Plugin) Hooks() []settings.Hook {
	hooks := settings.Hooks(p.entry.Get("hooks"))
	if p.Dir == "" {
		return hooks
	}
	files := []string{"hooks/hooks.json"}
	declared := readJSON(p.Dir, manifestDir, "plugin.json").Get("hooks")
	for _, item := range slices.Concat(declared.Items(), []*jsontree.Node{declared}) {
		hooks = slices.Concat(hooks, settings.Hooks(item), settings.Hooks(item.Get("hooks")))
		if item.Str() != "" {
			files = append(files, filepath.Clean(item.Str()))
		}
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		hooks = append(hooks, settings.Hooks(readJSON(p.Dir, file).Get("hooks"))...)
	}
	return hooks
}

// IsElsewhere reports whether the plugin's marketplace is known to point to a further repository or package.
func (p Plugin) IsElsewhere() bool { return p.entry.Get("source").Is(jsontree.Object) }

// FolderPlugins returns the plugins that need no installing: those of --plugin-dir, and those under .claude/skills.
func (p *Project) FolderPlugins() []Plugin {
	var plugins []Plugin
	for _, dir := range p.Flags.PluginDirs {
		plugins = append(plugins, Plugin{Dir: shell.Call{Dir: p.Dir}.Path(dir)})
	}
	skills := filepath.Join(p.Dir, ".claude", "skills")
	entries, _ := source.List(p.Root, skills)
	for _, entry := range entries {
		if dir := filepath.Join(skills, entry.Name()); IsPlugin(dir) {
			plugins = append(plugins, Plugin{Dir: dir})
		}
	}
	return plugins
}

// IsPlugin reports whether a folder has a plugin's manifest.
func IsPlugin(dir string) bool { return exists(filepath.Join(dir, manifestDir, "plugin.json")) }

// PluginStore is what a machine has fetched and installed.
type PluginStore struct {
	start      string
	seeds      []string
	installed  *jsontree.Node
	known      *jsontree.Node
	catalogues map[string]map[string]*jsontree.Node
}

// PluginStore reads the machine's store. With an empty dir it holds nothing.
func (p *Project) PluginStore(dir, seedList string) *PluginStore {
	store := &PluginStore{start: p.Dir, seeds: filepath.SplitList(seedList)}
	store.catalogues = map[string]map[string]*jsontree.Node{}
	if dir != "" {
		store.installed = readJSON(dir, "installed_plugins.json").Get("plugins")
		store.known = readJSON(dir, "known_marketplaces.json")
	}
	return store
}

// Knows reports whether a marketplace has been added on this machine.
func (s *PluginStore) Knows(marketplace string) bool { return s.known.Get(marketplace) != nil }

// Find looks for the plugin "name@marketplace". Declared is the marketplace's source in the settings, or nil.
// A plugin is ready if claude has it from the first turn, without fetching anything.
func (s *PluginStore) Find(id string, declared *jsontree.Node) (plugin Plugin, ready bool) {
	installs := s.installed.Get(id)
	for _, install := range slices.Concat(installs.Items(), []*jsontree.Node{installs}) {
		if dir := install.Get("installPath").Str(); exists(dir) {
			return Plugin{Dir: dir}, true
		}
	}
	name, marketplace, _ := strings.Cut(id, "@")
	if slices.ContainsFunc(s.seeds, func(seed string) bool { return exists(filepath.Join(seed, "cache", marketplace, name)) }) {
		return Plugin{}, true
	}
	dir := s.known.Get(marketplace, "installLocation").Str()
	if dir == "" && declared.Get("source").Str() == "directory" {
		dir = shell.Call{Dir: s.start}.Path(declared.Get("path").Str())
	}
	if dir == "" {
		return Plugin{}, false
	}
	plugin.entry = s.catalogue(dir)[name]
	if relative := plugin.entry.Get("source").Str(); relative != "" {
		plugin.Dir = filepath.Join(dir, relative)
	}
	// A marketplace that is a folder of this machine is used in place, once it has been added.
	kind := s.known.Get(marketplace, "source", "source").Str()
	return plugin, kind == "file" || kind == "directory" && plugin.Dir != ""
}

func (s *PluginStore) catalogue(dir string) map[string]*jsontree.Node {
	if s.catalogues[dir] == nil {
		s.catalogues[dir] = map[string]*jsontree.Node{}
		for _, entry := range readJSON(dir, manifestDir, "marketplace.json").Get("plugins").Items() {
			s.catalogues[dir][entry.Get("name").Str()] = entry
		}
	}
	return s.catalogues[dir]
}

// readJSON returns nil unless the file is there and sound.
func readJSON(path ...string) *jsontree.Node {
	text := source.Read("", filepath.Join(path...))
	if text == nil {
		return nil
	}
	root, err := jsontree.Parse(text)
	if err != nil {
		return nil
	}
	return root
}
