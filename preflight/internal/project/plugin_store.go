package project

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// PluginStore is what a machine has fetched and installed.
type PluginStore struct {
	root, start string
	bytesRead   int
	seeds       []string
	installed   *jsontree.Node
	known       *jsontree.Node
	catalogues  map[string]map[string]*jsontree.Node
}

// PluginStore reads the machine's store. With an empty dir it holds nothing.
func (p *Project) PluginStore(dir, seedList string) *PluginStore {
	store := &PluginStore{root: p.Root, start: p.Dir, seeds: filepath.SplitList(seedList)}
	store.catalogues = map[string]map[string]*jsontree.Node{}
	if dir != "" {
		store.installed = store.read(dir, "installed_plugins.json").Root.Get("plugins")
		store.known = store.read(dir, "known_marketplaces.json").Root
	}
	return store
}

// At returns the plugin in a folder, which is named from the start directory.
func (s *PluginStore) At(dir string) Plugin {
	return Plugin{Dir: source.Resolve(s.start, dir), store: s}
}

// AmongSkills returns the plugins under .claude/skills. They need no installing.
func (s *PluginStore) AmongSkills() []Plugin {
	var plugins []Plugin
	for _, dir := range SkillPlugins(s.start) {
		plugins = append(plugins, s.At(dir))
	}
	return plugins
}

// Knows reports whether a marketplace has been added on this machine.
func (s *PluginStore) Knows(marketplace string) bool { return s.known.Get(marketplace) != nil }

// Find looks for the plugin "name@marketplace". Declared is the marketplace's source in the settings, or nil.
// A plugin is ready if claude has it from the first turn, without fetching anything.
func (s *PluginStore) Find(id string, declared *jsontree.Node) (plugin Plugin, ready bool) {
	for _, install := range s.installed.Get(id).OneOrMany() {
		dir := install.Get("installPath").Str()
		if source.Exists(dir) {
			return s.At(dir), true
		}
	}
	plugin.store = s
	name, marketplace, _ := strings.Cut(id, "@")
	isSeeded := func(seed string) bool { return source.Exists(filepath.Join(seed, "cache", marketplace, name)) }
	if slices.ContainsFunc(s.seeds, isSeeded) {
		plugin.IsSeeded = true
		return plugin, s.Knows(marketplace)
	}
	dir := s.known.Get(marketplace, "installLocation").Str()
	if dir == "" && declared.Get("source").Str() == "directory" {
		dir = source.Resolve(s.start, declared.Get("path").Str())
	}
	if dir == "" {
		return plugin, false
	}
	plugin.entry = s.catalogue(dir)[name]
	if plugin.entry.Get("source").Is(jsontree.String) {
		plugin.Dir = filepath.Join(dir, plugin.entry.Get("source").Str())
	}
	// A marketplace that is a folder of this machine is used in place, once it has been added.
	kind := s.known.Get(marketplace, "source", "source").Str()
	return plugin, kind == "file" || kind == "directory" && plugin.Dir != ""
}

func (s *PluginStore) catalogue(dir string) map[string]*jsontree.Node {
	if s.catalogues[dir] == nil {
		s.catalogues[dir] = map[string]*jsontree.Node{}
		for _, entry := range s.read(dir, claudecode.PluginFolder, "marketplace.json").Root.Get("plugins").Items() {
			s.catalogues[dir][entry.Get("name").Str()] = entry
		}
	}
	return s.catalogues[dir]
}

// read returns a JSON file. It has no Root unless it is there and sound.
func (s *PluginStore) read(path ...string) *ServerFile {
	if s.bytesRead > maxPluginBytes {
		return &ServerFile{}
	}
	text := source.Read(s.root, filepath.Join(path...))
	if text == nil {
		return &ServerFile{}
	}
	s.bytesRead += len(text.Raw)
	root, err := jsontree.Parse(text)
	if err != nil {
		return &ServerFile{}
	}
	return &ServerFile{File: text, Scope: settings.Project, Root: root}
}
