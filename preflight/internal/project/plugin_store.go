package project

import (
	"cmp"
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
	name, marketplace, _ := strings.Cut(id, "@")
	dir := s.known.Get(marketplace, "installLocation").Str()
	kind := s.known.Get(marketplace, "source", "source").Str()
	for _, install := range s.installed.Get(id).OneOrMany() {
		copied := install.Get("installPath").Str()
		if source.Exists(copied) {
			plugin = s.At(copied)
			plugin.IsStranded = kind == "directory" && len(s.seeds) == 0 && source.IsAbsent(dir)
			return plugin, !plugin.IsStranded
		}
	}
	plugin.store = s
	isSeeded := func(seed string) bool { return source.Exists(filepath.Join(seed, "cache", marketplace, name)) }
	if slices.ContainsFunc(s.seeds, isSeeded) {
		plugin.IsSeeded = true
		return plugin, s.Knows(marketplace)
	}
	isFolder := cmp.Or(declared.Get("source").Str(), kind) == "directory"
	if dir == "" && declared.Get("source").Str() == "directory" {
		dir = source.Resolve(s.start, declared.Get("path").Str())
	}
	if dir == "" {
		return plugin, false
	}
	plugin.entry = s.catalogue(dir)[name]
	plugin.IsUnlisted = isFolder && plugin.entry == nil && !s.mayList(dir, name)
	if plugin.entry.Get("source").Is(jsontree.String) {
		plugin.Dir = filepath.Join(dir, plugin.entry.Get("source").Str())
	}
	// A marketplace that is a folder of this machine is used in place, once it has been added.
	return plugin, kind == "file" || kind == "directory" && plugin.Dir != ""
}

// mayList reports whether a catalogue with no entry of this name may know the plugin all the same.
func (s *PluginStore) mayList(dir, name string) bool {
	root := s.read(dir, claudecode.PluginFolder, "marketplace.json").Root
	return root == nil || root.Get("renames", name) != nil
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
	file := s.readAsItIs(path...)
	if file.Broken != nil {
		return &ServerFile{}
	}
	return file
}

// readAsItIs is like read, but returns a broken file too.
func (s *PluginStore) readAsItIs(path ...string) *ServerFile {
	if s.bytesRead > maxPluginBytes {
		return &ServerFile{}
	}
	text := source.Read(s.root, filepath.Join(path...))
	if text == nil {
		return &ServerFile{}
	}
	s.bytesRead += len(text.Raw)
	root, err := jsontree.Parse(text)
	return &ServerFile{File: text, Scope: settings.Project, Root: root, Broken: err}
}
