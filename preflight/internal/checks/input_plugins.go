package checks

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// enabledPlugin is an entry of enabledPlugins that wins.
type enabledPlugin struct {
	project.Plugin
	file    *settings.File
	setting *jsontree.Node
	// declared is the marketplace's source in extraKnownMarketplaces, or nil.
	declared   *jsontree.Node
	declaredIn *settings.File
	// isKnown is true if this machine has added the marketplace.
	isKnown bool
	isReady bool
	// hasNewHome is true if the settings name a source for a stranded plugin's marketplace that may be there.
	hasNewHome bool
}

// pluginStore is this machine's. For an audit it is an empty one.
func (in *Input) pluginStore() *project.PluginStore {
	if !in.OnMachine {
		return in.PluginStore("", "")
	}
	dir := cmp.Or(in.StartupEnv(claudecode.PluginCacheVariable), filepath.Join(in.UserDir, "plugins"))
	return in.PluginStore(dir, in.StartupEnv(claudecode.PluginSeedVariable))
}

func (in *Input) enabledPlugins(store *project.PluginStore) []enabledPlugin {
	var plugins []enabledPlugin
	decided := map[string]bool{}
	for _, file := range slices.Backward(in.Loaded()) {
		for _, setting := range file.At("enabledPlugins").Members() {
			_, marketplace, _ := strings.Cut(setting.Key, "@")
			isBuiltIn := slices.Contains(claudecode.BuiltInMarketplaces, marketplace)
			if setting.Is(jsontree.True) && !decided[setting.Key] && !isBuiltIn {
				plugin := enabledPlugin{file: file.File, setting: setting}
				plugin.declaredIn, plugin.declared = in.marketplaceSource(marketplace)
				plugin.Plugin, plugin.isReady = store.Find(setting.Key, plugin.declared)
				plugin.isKnown = store.Knows(marketplace)
				plugin.hasNewHome = plugin.IsStranded && in.mayExist(plugin.declared)
				plugins = append(plugins, plugin)
			}
			decided[setting.Key] = true
		}
	}
	return plugins
}

// mayExist is false for no source of a marketplace, and for a folder that is not there.
func (in *Input) mayExist(declared *jsontree.Node) bool {
	if declared.Get("source").Str() != "directory" {
		return declared != nil
	}
	return source.Exists(source.ResolveTilde(in.Home, in.Dir, declared.Get("path").Str()))
}

func (in *Input) marketplaceSource(name string) (*settings.File, *jsontree.Node) {
	for _, file := range slices.Backward(in.Files) {
		declared := file.Root.Get(claudecode.MarketplacesKey, name, "source")
		if declared != nil && in.Loads(file) {
			return file, declared
		}
	}
	return nil, nil
}

// plugins returns every plugin that the job is meant to have.
func (in *Input) plugins() []project.Plugin {
	store := in.pluginStore()
	plugins := slices.DeleteFunc(store.AmongSkills(), func(plugin project.Plugin) bool {
		return !in.EnablesSkillPlugin(plugin)
	})
	for _, dir := range in.Flags.PluginDirs {
		plugins = append(plugins, store.At(dir))
	}
	for _, enabled := range in.enabledPlugins(store) {
		enabled.IsFromMarketplace = true
		plugins = append(plugins, enabled.Plugin)
	}
	return plugins
}

// canBeFetched reports whether claude can get the plugin by itself as the job starts.
func (p enabledPlugin) canBeFetched() bool {
	if p.IsUnlisted || p.IsStranded && !p.hasNewHome {
		return false
	}
	return p.IsSeeded || (p.declared != nil || p.isKnown) && !p.IsElsewhere()
}

// origin is the marketplace as `claude plugin marketplace add` takes it, or a placeholder.
func (p enabledPlugin) origin() string {
	const unknown = "SOURCE"
	if p.declared == nil || p.declaredIn.IsLinkedOut() {
		return unknown
	}
	path := p.declared.Get("path").Str()
	// Otherwise claude would take it for a repository on GitHub.
	if filepath.IsLocal(path) {
		path = "./" + filepath.Clean(path)
	}
	origin := cmp.Or(p.declared.Get("repo").Str(), p.declared.Get("url").Str(), path, unknown)
	return secret.Hide(settings.Shorten(origin))
}
