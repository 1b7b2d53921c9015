package checks

import (
	"cmp"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// sessionEnv returns a variable as hooks and servers get it, with the env of all settings applied.
func (in *Input) sessionEnv(name string) string {
	_, setting := in.Setting("env." + name)
	return in.settingOrEnv(setting, name)
}

// StartupEnv returns a variable as claude sees it while it starts, which is before the repository's env applies.
func (in *Input) StartupEnv(name string) string {
	_, setting := in.settingOutsideRepository("env." + name)
	return in.settingOrEnv(setting, name)
}

// settingOrEnv falls back on claude's config and then the job's environment, which an audit does not know.
func (in *Input) settingOrEnv(setting *jsontree.Node, name string) string {
	switch {
	case setting != nil:
		return setting.Text
	case in.configSets(name):
		return in.ConfigEnv()[name]
	case in.OnMachine:
		return in.Getenv(name)
	}
	return ""
}

// configSets reports whether the env in claude's config has a variable.
// It goes by the probe's log, since the config can be large.
func (in *Input) configSets(name string) bool {
	return in.Said != nil && slices.Contains(in.Said.ConfigVariables, name)
}

// IsOn reports whether a variable is true while claude starts.
func (in *Input) IsOn(name string) bool { return claudecode.IsTrue(in.StartupEnv(name)) }

// StartsBare reports whether claude starts with --bare, or as if with it.
func (in *Input) StartsBare() bool { return in.Flags.Bare || in.IsOn(claudecode.BareVariable) }

func (in *Input) startsSafe() bool { return in.Flags.SafeMode || in.IsOn(claudecode.SafeModeVariable) }

// StartsMinimal reports whether claude starts in bare or safe mode, and so without hooks and other extensions.
func (in *Input) StartsMinimal() bool { return in.minimalSwitch() != "" }

// minimalSwitch returns the flag or variable that makes it so, or "".
func (in *Input) minimalSwitch() string {
	switch {
	case in.Flags.SafeMode:
		return "--safe-mode"
	case in.Flags.Bare:
		return "--bare"
	case in.startsSafe():
		return claudecode.SafeModeVariable
	case in.StartsBare():
		return claudecode.BareVariable
	}
	return ""
}

// hasOtherCommand reports whether the job is a command that may start claude in any way.
func (in *Input) hasOtherCommand() bool { return in.Command.Program != "" && !in.Command.IsClaude }

// mayChangeEnv reports whether something that we cannot see through, such as `npm run`, starts claude or its
// hooks and servers.
func (in *Input) mayChangeEnv() bool {
	return in.hasOtherCommand() || in.Command.Package != "" || in.sessionEnv(claudecode.ShellPrefixVariable) != ""
}

// sessionAgent returns the agent that the whole job runs as, or nil if there is none that we can read.
func (in *Input) sessionAgent() *project.Agent {
	_, setting := in.Setting("agent")
	name := cmp.Or(in.Flags.Agent, setting.Str())
	if name == "" {
		return nil
	}
	agent := in.Agent(name)
	if agent == nil || !in.OnMachine && !agent.Scope.InRepository() {
		return nil
	}
	isCustomisation := agent.Scope == settings.User || agent.Scope.InRepository()
	if isCustomisation && in.StartsBare() || agent.Scope != settings.Managed && in.startsSafe() {
		return nil
	}
	return agent
}
