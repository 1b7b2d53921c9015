package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"claude-preflight/preflight"
)

// adoptClaude reports whether CMD is claude, which is then the one to prove, with its flags.
func adoptClaude(o *preflight.Options) bool {
	if len(o.JobCommand) == 0 {
		return false
	}
	name := o.JobCommand[0]
	path, err := exec.LookPath(name)
	if filepath.Base(name) != "claude" && (err != nil || !isSameFile(path, o.Claude)) {
		return false
	}
	o.ClaudeArgs = append(o.ClaudeArgs, o.JobCommand[1:]...)
	if err == nil {
		o.Claude = path
	} else if name != "claude" {
		o.Claude = name
	}
	return true
}

// launchClaude names the binary and the directory that the proof holds for.
func launchClaude(report preflight.Report) *preflight.Launch {
	launch := &preflight.Launch{Path: report.Workspaces[0].ClaudePath}
	if !slices.ContainsFunc(report.Workspaces, func(w *preflight.Workspace) bool { return isSameFile(".", w.Dir) }) {
		launch.Dir = report.Workspaces[0].Dir
	}
	return launch
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
