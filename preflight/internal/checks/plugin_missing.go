package checks

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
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
		store := in.pluginStore()
		var given []string
		for _, dir := range in.Flags.PluginDirs {
			plugin := store.At(dir)
			given = append(given, plugin.Name())
			_, err := os.Stat(plugin.Dir)
			if errors.Is(err, fs.ErrNotExist) {
				found = append(found, finding.Finding{
					Severity: finding.Warning, Subject: dir, Message: "the job will not have the plugin at " + plugin.Dir,
					Why: "Claude passes over a --plugin-dir that does not exist.", Cure: "Correct the path.",
				})
			}
		}
		for _, plugin := range in.enabledPlugins(store) {
			name, _, _ := strings.Cut(plugin.setting.Key, "@")
			if !plugin.isReady && !slices.Contains(given, name) && !willFetch(in, plugin) {
				found = append(found, missingPlugin(plugin))
			}
		}
		return found
	},
}

func willFetch(in *Input, plugin enabledPlugin) bool {
	return plugin.canBeFetched() && claudecode.IsTrue(in.sessionEnv(claudecode.SyncPluginsVariable))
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
	switch {
	case plugin.IsUnlisted:
		f.Why, f.Cure = "Its marketplace lists no plugin of this name.", "Spell it as marketplace.json does."
		return f
	case plugin.IsStranded:
		f.Why = "It was installed from a marketplace in a folder, and claude needs that folder, which is gone."
		f.Cure = "Put the folder back, or name its new place in the settings and to `claude plugin marketplace add`."
		f.Severity = errorIf(f.Severity == finding.Error && !plugin.hasNewHome)
		return f
	}
	install := "`claude plugin install " + shell.Quote(plugin.setting.Key) + "`"
	if !plugin.isKnown {
		install = "`claude plugin marketplace add " + shell.Quote(plugin.origin()) + "` and " + install
	}
	f.Cure = "Before the job, run " + install + "."
	if plugin.canBeFetched() {
		f.Cure += " Or set " + claudecode.SyncPluginsVariable + "=1 for the job."
	}
	return f
}
