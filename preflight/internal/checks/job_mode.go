package checks

import (
	"cmp"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

const (
	modeKey     = "permissions.defaultMode"
	defaultMode = "default"
	autoMode    = "auto"
	bypassMode  = "bypassPermissions"
)

// Mode is a permission mode, and what chooses it.
type Mode struct {
	// Name is never empty.
	Name string
	// File and Node are the setting that chooses the mode. They are nil if a flag or claude itself does.
	File *settings.File
	Node *jsontree.Node
}

// Mode returns the mode that the job will have.
func (in *Input) Mode() Mode {
	if in.IsOn(claudecode.ScrubVariable) {
		return Mode{Name: defaultMode}
	}
	mode := in.firstMode()
	if mode.Name == autoMode && in.barToAuto() != nil {
		return Mode{Name: defaultMode}
	}
	return mode
}

// MayBeAuto reports whether claude tries auto mode for this job, whether or not it can stay in it.
func (in *Input) MayBeAuto() bool { return in.firstMode().Name == autoMode }

// firstMode takes the first that claude accepts of the flags' modes, the settings' and its own.
func (in *Input) firstMode() Mode {
	for _, mode := range []Mode{{Name: in.Flags.PermissionMode}, {Name: in.Flags.SecondMode}, in.settingsMode()} {
		mode.Name = currentName(mode.Name)
		if mode.Name != "" && (mode.Name != bypassMode || in.barToBypass() == nil) {
			return mode
		}
	}
	// The probe runs with -p, where some releases start in auto mode too.
	if in.Terminal && !in.Version.Lacks(claudecode.TerminalStartsInAuto) || in.Said != nil && in.Said.Log.StartedInAuto {
		return Mode{Name: autoMode}
	}
	return Mode{Name: defaultMode}
}

func (in *Input) settingsMode() Mode {
	file, node := in.Setting(modeKey)
	if node != nil && in.sdkChoosesMode() {
		return Mode{Name: defaultMode}
	}
	if node != nil && in.ignoresMode(file) {
		ignored := node.Str()
		file, node = in.Strongest(modeKey, func(f *settings.File) bool { return in.Loads(f) && !f.Scope.InRepository() })
		if node.Str() != ignored && in.Version.Lacks(claudecode.IgnoredModeFallsThrough) {
			return Mode{}
		}
	}
	return Mode{Name: node.Str(), File: file, Node: node}
}

func (in *Input) sdkChoosesMode() bool {
	return in.Version.Lacks(claudecode.SDKKeepsDefaultMode) && in.UsesNodeSDK()
}

func currentName(mode string) string {
	if mode == "manual" {
		return defaultMode
	}
	return mode
}

func (in *Input) ignoresMode(file *settings.File) bool {
	mode := file.At(modeKey).Str()
	isIgnored := mode == autoMode || mode == bypassMode && !in.Version.Lacks(claudecode.RepositoryBypassIgnored)
	return isIgnored && file.Scope.InRepository()
}

// A bar keeps a job out of a mode.
type bar struct{ why, cure string }

func (in *Input) barToBypass() *bar {
	disabled := in.disabledBy("permissions.disableBypassPermissionsMode")
	if disabled == nil && in.Said != nil && in.Said.Log.RefusedBypass {
		return &bar{"A policy switches this mode off.", "Choose another mode, and allow what the job needs."}
	}
	return disabled
}

func (in *Input) barToAuto() *bar {
	disabled := cmp.Or(in.disabledBy("permissions.disableAutoMode"), in.disabledBy("disableAutoMode"))
	model := in.model()
	if disabled == nil && in.Version.LacksAutoMode(model) {
		return &bar{"The model " + model + " has no auto mode.", "Choose a newer model, or another mode."}
	}
	return disabled
}

func (in *Input) disabledBy(key string) *bar {
	file, node := in.Strongest(key, in.counts)
	if node.Str() != "disable" {
		return nil
	}
	return &bar{key + " in " + file.Name + " switches this mode off.", "Remove that setting, or choose another mode."}
}

// model returns the job's model as it is written, or "" for claude's default.
func (in *Input) model() string {
	variable := func(name string) string { return in.variable(name, in.counts) }
	_, setting := in.Strongest("model", in.counts)
	model := cmp.Or(in.Flags.Model, variable("ANTHROPIC_MODEL"), setting.Str())
	own := agentModel(in.sessionAgent())
	if in.Flags.Model == "" && own != "" && own != "inherit" {
		model = own
	}
	// An alias such as "haiku" can be pointed at any model.
	return cmp.Or(variable("ANTHROPIC_DEFAULT_"+strings.ToUpper(model)+"_MODEL"), model)
}
