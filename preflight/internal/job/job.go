// Package job describes how claude will be started. The probe and the checks both read that one description.
package job

import (
	"slices"

	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// Job is where and how claude starts.
type Job struct {
	trustfile.Workspace
	Config     trustfile.Config
	Home       string
	UserDir    string
	ManagedDir string
	// Claude is the path or name of the binary. It is empty for the one on PATH.
	Claude string
	// Env is claude's environment, after what the wrappers in Command do to it.
	Env    []string
	Flags  probe.Flags
	IsRoot bool
	// Terminal is true for a session on a terminal, with or without a person.
	Terminal bool
	// Interactive is true for a terminal session that nobody answers.
	Interactive bool

	// Command is what will be started after a pass.
	Command Command
	// NotInCommand are flags that were given for the proof, though Command is claude and lacks them.
	NotInCommand []string
	// Elsewhere is the directory that Command will start in, if that is none of the workspaces.
	Elsewhere string
}

// Getenv returns one of the job's variables.
func (j Job) Getenv(name string) string { return probe.Getenv(j.Env, name) }

// LookupEnv is like Getenv, and also reports whether the variable is set.
func (j Job) LookupEnv(name string) (string, bool) {
	return j.Getenv(name), slices.ContainsFunc(j.Env, sets(name))
}
