package checks

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

var pluginMissing = Check{
	ID:  "plugin-missing",
	Doc: "A plugin is enabled, but this machine does not have it",
	Find: func(in *Input) (found []finding.Finding) {
		if !in.OnMachine {
			return nil
		}
		var given []string
		for _, dir := range in.Flags.PluginDirs {
			plugin := project.Plugin{Dir: shell.Call{Dir: in.Dir}.Path(dir)}
			given = append(given, plugin.Name())
			if _, err := os.Stat(plugin.Dir); errors.Is(err, fs.ErrNotExist) {
				found = append(found, finding.Finding{
					Severity: finding.Warning, Subject: dir, Message: "the job will not have the plugin at " + plugin.Dir,
					Why: "Claude passes over a --plugin-dir that does not exist.", Cure: "Correct the path.",
				})
			}
		}
		for _, plugin := range in.enabledPlugins() {
			name, _, _ := strings.Cut(plugin.setting.Key, "@")
			if !plugin.isReady && !slices.Contains(given, name) && !willFetch(in, plugin) {
				found = append(found, missingPlugin(plugin))
			}
		}
		return found
	},
}

// enabledPlugin is an entry of enabledPlugins that wins.
type enabledPlugin struct {
	project.Plugin
	file    *settings.File
	setting *jsontree.Node
	// declared is the marketplace's source in the settings, and isKnown whether this machine has added it.
	declared *jsontree.Node
	isKnown  bool
	isReady  bool
}

// enabledPlugins finds each plugin on this machine, or for an audit in the repository.
func (in *Input) enabledPlugins() []enabledPlugin {
	var plugins []enabledPlugin
	decided, sources := map[string]bool{}, map[string]*jsontree.Node{}
	for _, file := range slices.Backward(in.Files) {
		if !in.counts(file) {
			continue
		}
		for _, marketplace := range file.At("extraKnownMarketplaces").Members() {
			sources[marketplace.Key] = cmp.Or(sources[marketplace.Key], marketplace.Get("source"))
		}
		for _, setting := range file.At("enabledPlugins").Members() {
			_, marketplace, _ := strings.Cut(setting.Key, "@")
			if !decided[setting.Key] && setting.Is(jsontree.True) && !slices.Contains(claudecode.BuiltInMarketplaces, marketplace) {
				plugins = append(plugins, enabledPlugin{file: file, setting: setting})
			}
			decided[setting.Key] = true
		}
	}
	if len(plugins) == 0 {
		return nil
	}
	store := in.PluginStore("", "")
	if in.OnMachine {
		dir := cmp.Or(in.StartupEnv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(in.UserDir, "plugins"))
		store = in.PluginStore(dir, in.StartupEnv("CLAUDE_CODE_PLUGIN_SEED_DIR"))
	}
	for i := range plugins {
		plugin := &plugins[i]
		_, marketplace, _ := strings.Cut(plugin.setting.Key, "@")
		plugin.declared, plugin.isKnown = sources[marketplace], store.Knows(marketplace)
		plugin.Plugin, plugin.isReady = store.Find(plugin.setting.Key, plugin.declared)
	}
	return plugins
}

// plugins returns every plugin that the job is meant to have.
func (in *Input) plugins() []project.Plugin {
	plugins := in.FolderPlugins()
	for _, enabled := range in.enabledPlugins() {
		plugins = append(plugins, enabled.Plugin)
	}
	return plugins
}

func (p enabledPlugin) canBeFetched() bool {
	return (p.declared != nil || p.isKnown) && !p.IsElsewhere()
}

func willFetch(in *Input, plugin enabledPlugin) bool {
	return plugin.canBeFetched() && claudecode.IsTrue(in.variable(claudecode.SyncPluginsVariable, in.counts))
}

func missingPlugin(plugin enabledPlugin) finding.Finding {
	f := finding.Finding{
		Severity: finding.Warning, Location: plugin.file.Locate(plugin.setting.KeySpan), Subject: plugin.setting.Key,
		Message: "the job will start without this plugin",
		Why:     "To enable a plugin is not to install it, and claude does not wait for one.",
	}
	if slices.ContainsFunc(plugin.Hooks(), settings.Hook.IsGuard) {
		f.Severity, f.Message = finding.Error, f.Message+", and without its guard"
	}
	install := "`claude plugin install " + shell.Quote(plugin.setting.Key) + "`"
	if !plugin.isKnown {
		from := cmp.Or(plugin.declared.Get("repo").Str(), plugin.declared.Get("url").Str(), localSource(plugin.declared))
		install = "`claude plugin marketplace add " + shell.Quote(secret.Hide(cmp.Or(from, "SOURCE"))) + "` and " + install
	}
	f.Cure = "Before the job, run " + install + "."
	if plugin.canBeFetched() {
		f.Cure += " Or set " + claudecode.SyncPluginsVariable + "=1 for the job."
	}
	return f
}

// localSource writes a marketplace's path so that claude cannot take it for a repository on GitHub.
func localSource(declared *jsontree.Node) string {
	path := declared.Get("path").Str()
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../") {
		return path
	}
	return "./" + path
}
