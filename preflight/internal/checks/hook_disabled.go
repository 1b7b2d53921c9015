package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

var hooksDisabled = Check{
	ID:  "hooks-disabled",
	Doc: "A setting, a flag or a variable switches the declared hooks off",
	Find: func(in *Input) []finding.Finding {
		f := hookSwitch(in)
		if f.Subject == "" {
			return nil
		}
		var lost settings.Contents
		for _, hook := range in.declaredHooks() {
			if hook.scope != settings.Managed {
				lost.Hooks = append(lost.Hooks, hook.Hook)
			}
		}
		for _, plugin := range in.plugins() {
			lost.Hooks = append(lost.Hooks, plugin.Hooks()...)
		}
		if len(lost.Hooks) == 0 {
			return nil
		}
		f.Severity = errorIf(slices.ContainsFunc(lost.Hooks, settings.Hook.IsGuard))
		f.Message = f.Subject + " switches off " + lost.Tally()
		if f.Severity == finding.Error {
			f.Why = "No guard runs, so the calls that it would stop go ahead."
		}
		return []finding.Finding{f}
	},
}

// hookSwitch begins a finding about what switches the hooks off. It has no subject if nothing does.
func hookSwitch(in *Input) finding.Finding {
	if in.StartsMinimal() {
		f := finding.Finding{Subject: in.minimalSwitch(), Cure: "Start the job without it."}
		if in.configSets(f.Subject) {
			f.Cure = "Remove it from the env in " + in.Config.Path + "."
		}
		file, node := in.settingOutsideRepository("env." + f.Subject)
		if node != nil {
			f.Location, f.Cure = file.Locate(node.KeySpan), "Remove it from this file's env."
		}
		return f
	}

	file, node := in.Strongest(claudecode.DisableHooksKey, func(f *settings.File) bool {
		isOverruled := f.Scope == settings.Project && f.At(claudecode.DisableHooksKey).Is(jsontree.False) &&
			in.Version.Has(claudecode.UserHookSwitchHolds)
		return in.Loads(f) && !isOverruled
	})
	// A managed switch is for managed-override to report.
	if !node.Is(jsontree.True) || file.Scope == settings.Managed {
		return finding.Finding{}
	}
	f := finding.Finding{Subject: claudecode.DisableHooksKey, Location: locate(file, node), Cure: "Remove it."}
	if file.Scope == settings.User {
		f.Cure = `Remove it, or start the job with --settings '{"disableAllHooks": false}'.`
	}
	return f
}
