package project

import (
	"cmp"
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

// Name returns the name of a plugin that has a copy here.
func (p Plugin) Name() string {
	return cmp.Or(p.store.read(p.Dir, claudecode.PluginFolder, "plugin.json").Get("name").Str(), filepath.Base(p.Dir))
}

// Hooks returns the hooks that the plugin is known to hold.
func (p Plugin) Hooks() []settings.Hook {
	hooks := settings.Hooks(p.entry.Get("hooks"))
	if p.Dir == "" {
		return hooks
	}
	files := []string{"hooks/hooks.json"}
	declared := p.store.read(p.Dir, claudecode.PluginFolder, "plugin.json").Get("hooks")
	for _, item := range slices.Concat(declared.Items(), []*jsontree.Node{declared}) {
		hooks = append(hooks, settings.Hooks(cmp.Or(item.Get("hooks"), item))...)
		if item.Str() != "" {
			files = append(files, filepath.Clean(item.Str()))
		}
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		hooks = append(hooks, settings.Hooks(p.store.read(p.Dir, file).Get("hooks"))...)
	}
	return hooks
}

// IsElsewhere reports whether the plugin's marketplace is known to point to a further repository or package.
func (p Plugin) IsElsewhere() bool { return p.entry.Get("source").Is(jsontree.Object) }

// IsPlugin reports whether a folder has a plugin's manifest.
func IsPlugin(dir string) bool {
	return source.Exists(filepath.Join(dir, claudecode.PluginFolder, "plugin.json"))
}
