package checks

import (
	"cmp"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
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
		return Mode{Name: claudecode.DefaultMode}
	}
	mode := in.firstMode()
	if mode.Name == claudecode.AutoMode && in.barToAuto() != nil {
		return Mode{Name: claudecode.DefaultMode}
	}
	return mode
}

// MayBeAuto reports whether claude tries auto mode for this job, whether or not it can stay in it.
func (in *Input) MayBeAuto() bool { return in.firstMode().Name == claudecode.AutoMode }

// firstMode takes the first that claude accepts of the flags' modes, the settings' and its own.
func (in *Input) firstMode() Mode {
	for _, mode := range []Mode{{Name: in.Flags.PermissionMode}, {Name: in.Flags.SecondMode}, in.settingsMode()} {
		mode.Name = claudecode.CurrentMode(mode.Name)
		if mode.Name != "" && (mode.Name != claudecode.BypassMode || in.barToBypass() == nil) {
			return mode
		}
	}
	isAutoOnTerminal := in.Terminal && !in.Version.Lacks(claudecode.TerminalStartsInAuto)
	// The probe runs with -p, where some releases start in auto mode too.
	if isAutoOnTerminal || in.Said != nil && in.Said.StartedInAuto {
		return Mode{Name: claudecode.AutoMode}
	}
	return Mode{Name: claudecode.DefaultMode}
}

func (in *Input) settingsMode() Mode {
	file, node := in.Setting(claudecode.ModeKey)
	if node != nil && in.sdkChoosesMode() {
		return Mode{Name: claudecode.DefaultMode}
	}
	if node != nil && in.ignoresMode(file) {
		ignored := node.Str()
		file, node = in.settingOutsideRepository(claudecode.ModeKey)
		if node.Str() != ignored && in.Version.Lacks(claudecode.IgnoredModeFallsThrough) {
			return Mode{}
		}
	}
	if in.remoteIgnores(node.Str()) {
		return Mode{}
	}
	return Mode{Name: node.Str(), File: file, Node: node}
}

// remoteIgnores reports whether the job counts as a cloud session, which takes this mode from no setting.
func (in *Input) remoteIgnores(mode string) bool {
	return in.OnMachine && claudecode.NeedsFlagWhenRemote(mode) && claudecode.IsTrue(in.Getenv(claudecode.RemoteVariable))
}

func (in *Input) sdkChoosesMode() bool {
	return in.Version.Lacks(claudecode.SDKKeepsDefaultMode) && in.UsesNodeSDK()
}

func (in *Input) ignoresMode(file *settings.File) bool {
	mode := file.At(claudecode.ModeKey).Str()
	isIgnoredBypass := mode == claudecode.BypassMode && !in.Version.Lacks(claudecode.RepositoryBypassIgnored)
	return file.Scope.InRepository() && (mode == claudecode.AutoMode || isIgnoredBypass)
}

// bar is what keeps a job out of a mode.
type bar struct{ why, cure string }

func (in *Input) barToBypass() *bar {
	disabled := in.disabledBy("permissions.disableBypassPermissionsMode")
	if disabled == nil && in.Said != nil && in.Said.RefusedBypass {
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
	file, node := in.Setting(key)
	if node.Str() != "disable" {
		return nil
	}
	return &bar{key + " in " + file.Name + " switches this mode off.", "Remove that setting, or choose another mode."}
}

// model returns the job's model as it is written, or "" for claude's default.
func (in *Input) model() string {
	_, setting := in.Setting("model")
	model := cmp.Or(in.Flags.Model, in.agentModel(), in.sessionEnv("ANTHROPIC_MODEL"), setting.Str())
	// An alias such as "haiku" can be pointed at any model.
	return cmp.Or(in.sessionEnv("ANTHROPIC_DEFAULT_"+strings.ToUpper(model)+"_MODEL"), model)
}

func (in *Input) agentModel() string {
	agent := in.sessionAgent()
	if agent == nil || agent.File == nil || agent.File.Field("model").Text() == "inherit" {
		return ""
	}
	return agent.File.Field("model").Text()
}
