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
	Env    Env
	Flags  probe.Flags
	// Terminal is true for a session on a terminal, with or without a person: Interactive, or claude without -p.
	Terminal bool
	// Interactive is true for a terminal session that nobody answers.
	Interactive bool
}

// Getenv returns one of the job's variables.
func (j Job) Getenv(name string) string { return j.Env.Get(name) }

// Env is a list of NAME=VALUE, in which the last of a name counts.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
