package checks

import (
	"cmp"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// counts reports whether a file bears on the job. In an audit only the repository's files do.
func (in *Input) counts(file *settings.File) bool {
	return in.Loads(file) && (in.OnMachine || file.Scope.InRepository())
}

// variable returns a variable's value after the env of the files that pass the filter.
func (in *Input) variable(name string, applies func(*settings.File) bool) string {
	if _, node := in.Strongest("env."+name, applies); node != nil {
		return node.Text
	}
	if !in.OnMachine {
		return ""
	}
	return in.Getenv(name)
}

// StartupEnv returns a variable as claude sees it while it starts, which is before the repository's env applies.
// In an audit it is always empty.
func (in *Input) StartupEnv(name string) string {
	return in.variable(name, in.appliesAtStart)
}

func (in *Input) appliesAtStart(file *settings.File) bool {
	return in.counts(file) && !file.Scope.InRepository()
}

// IsOn reports whether a variable is true while claude starts.
func (in *Input) IsOn(name string) bool { return claudecode.IsTrue(in.StartupEnv(name)) }

func (in *Input) startsBare() bool { return in.Flags.Bare || in.IsOn(claudecode.BareVariable) }

func (in *Input) startsSafe() bool { return in.Flags.SafeMode || in.IsOn(claudecode.SafeModeVariable) }

// sessionAgent returns the agent that the whole job runs as, or nil if there is none that we can read.
func (in *Input) sessionAgent() *project.Agent {
	_, setting := in.Strongest("agent", in.counts)
	name := cmp.Or(in.Flags.Agent, setting.Str())
	if name == "" {
		return nil
	}
	agent := in.Agent(name)
	if agent == nil || !in.OnMachine && !agent.Scope.InRepository() {
		return nil
	}
	isCustomisation := agent.Scope == settings.User || agent.Scope.InRepository()
	if isCustomisation && in.startsBare() || agent.Scope != settings.Managed && in.startsSafe() {
		return nil
	}
	return agent
}

func agentModel(agent *project.Agent) string {
	if agent == nil || agent.File == nil {
		return ""
	}
	return agent.File.Field("model").Text()
}
