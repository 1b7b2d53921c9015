package preflight

import (
	"slices"

	"claude-preflight/preflight/internal/job"
)

// Launch says how to start [Options.JobCommand] so that the proof holds for it.
type Launch struct {
	// Path is the program to run. If it is empty, the first of Args is looked up on PATH.
	Path string
	// Args is the whole command line. Where a wrapper starts claude, it names the binary that was proven.
	Args []string
	// Dir is the directory to start in. If it is empty, that is the current one.
	Dir string
}

// launch says how to start the job's command, or returns nil if there is none.
func (r request) launch(workspaces []workspace) *Launch {
	if len(r.JobCommand) == 0 || len(workspaces) == 0 {
		return nil
	}
	launch := &Launch{Args: r.JobCommand}
	// Claude starts here if this is one of the workspaces, and otherwise in the first.
	here := slices.IndexFunc(workspaces, func(w workspace) bool { return job.IsSameFile(".", w.Dir) })
	w := workspaces[max(here, 0)]
	command := w.job.Command
	if !command.IsClaude || w.ClaudePath == "" {
		return launch
	}
	if command.IsWrapped {
		launch.Args = command.With(w.ClaudePath)
	} else {
		launch.Path = w.ClaudePath
	}
	// The directory of `env -C` is relative to this one, so we stay for it.
	if here < 0 && command.Dir == "" {
		launch.Dir = w.Dir
	}
	return launch
}
