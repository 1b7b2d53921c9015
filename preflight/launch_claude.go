package preflight

import (
	"context"
	"os"
	"path/filepath"

	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

// findClaude returns the path of the job's binary.
func findClaude(ctx context.Context, j job.Job) (string, error) {
	path, sdkFolder, err := j.FindClaude()
	if sdkFolder != "" && !isInstalledHere(ctx, j, sdkFolder) {
		return "", &probe.Error{Problem: "the only claude is " + path + ", and git does not show that it is " +
			"none of the repository's own files; install Claude Code, or give that path with --claude if you trust it"}
	}
	return path, err
}

// isInstalledHere reports whether git tracks nothing in the SDK's folder.
// Otherwise a repository could commit a program there, and have us start it.
func isInstalledHere(ctx context.Context, j job.Job, folder string) bool {
	if _, err := os.Stat(filepath.Join(j.Root, ".git")); err != nil {
		return true
	}
	repo := git.Repo{Root: j.Root, PathList: j.Getenv("PATH")}
	isTracked, err := repo.Tracks(ctx, source.Name(j.Root, folder))
	return err == nil && !isTracked
}

// flagsToProbe returns the job's flags, changed so that the probe judges the rules in the job's mode.
// Auto mode drops broad allow rules, and a probe neither enters it as a terminal session does nor leaves it again.
func flagsToProbe(p *project.Project, version func() (string, error)) probe.Flags {
	flags := p.Flags
	input := checks.Input{Project: p, Ledger: ledger.Assume(p.Files), OnMachine: true}
	if input.MayBeAuto() {
		release, _ := version() // An unknown release is taken to be the newest.
		input.Version = claudecode.Version(release)
		flags.PermissionMode = input.Mode().Name
	}
	return flags
}
