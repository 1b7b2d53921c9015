package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

const disableHooksKey = "disableAllHooks"

var hooksDisabled = Check{
	ID:  "hooks-disabled",
	Doc: "A setting, a flag or a variable switches the declared hooks off",
	Find: func(in *Input) []finding.Finding {
		f := minimalStart(in)
		if f == nil {
			f = hookSwitch(in)
		}
		if f == nil {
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
		return []finding.Finding{*f}
	},
}

// minimalStart begins a finding about what starts claude in bare or safe mode, or returns nil.
func minimalStart(in *Input) *finding.Finding {
	const cure = "Start the job without it."
	switch {
	case in.Flags.SafeMode:
		return &finding.Finding{Subject: "--safe-mode", Cure: cure}
	case in.Flags.Bare:
		return &finding.Finding{Subject: "--bare", Cure: cure}
	}
	for _, name := range []string{claudecode.SafeModeVariable, claudecode.BareVariable} {
		if !in.IsOn(name) {
			continue
		}
		f := &finding.Finding{Subject: name, Cure: cure}
		file, node := in.Strongest("env."+name, in.appliesAtStart)
		if node != nil {
			f.Location, f.Cure = file.Locate(node.KeySpan), "Remove it from this file's env."
		}
		return f
	}
	return nil
}

// hookSwitch begins a finding about the disableAllHooks that wins, or returns nil.
func hookSwitch(in *Input) *finding.Finding {
	file, node := in.Strongest(disableHooksKey, func(f *settings.File) bool {
		isOverruled := f.Scope == settings.Project && f.At(disableHooksKey).Is(jsontree.False) &&
			in.Version.Has(claudecode.UserHookSwitchHolds)
		return in.counts(f) && !isOverruled
	})
	// What a policy drops is reported as its doing.
	if !node.Is(jsontree.True) || file.Scope == settings.Managed {
		return nil
	}
	f := &finding.Finding{Subject: disableHooksKey, Location: locate(file, node), Cure: "Remove it."}
	if file.Scope == settings.User {
		f.Cure = `Remove it, or start the job with --settings '{"disableAllHooks": false}'.`
	}
	return f
}
