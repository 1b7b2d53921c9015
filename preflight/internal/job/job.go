// Package job describes how claude will be started. The probe and the checks both read that one description.
package job

import (
	"slices"
	"strings"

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
	Env    Env
	Flags  probe.Flags
	IsRoot bool
	// Terminal is true for a session on a terminal, with or without a person: Interactive, or claude without -p.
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
func (j Job) Getenv(name string) string { return j.Env.Get(name) }

// Env is a list of NAME=VALUE, in which the last of a name counts.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Without returns a copy that lacks a variable.
func (e Env) Without(name string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
}

// orElse returns a copy that has the named variables from other, where it has none of its own.
func (e Env) orElse(other Env, names ...string) Env {
	filled := slices.Clone(e)
	for _, name := range names {
		if e.Get(name) == "" && other.Get(name) != "" {
			filled = append(filled, name+"="+other.Get(name))
		}
	}
	return filled
}
