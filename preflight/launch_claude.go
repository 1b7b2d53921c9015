package preflight

import (
	"cmp"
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
	name := cmp.Or(claudeOfCommand(j), j.Claude)
	path, err := probe.Find(name, j.Getenv("PATH"), j.Home)
	if err == nil || name != "" {
		return path, err
	}
	sdk := j.SDKClaude()
	if sdk.Path == "" {
		return "", err
	}
	if !isInstalledHere(ctx, j, sdk.Folder) {
		return "", &probe.Error{Problem: "the only claude is " + sdk.Path + ", and git does not show that it is " +
			"none of the repository's own files; install Claude Code, or give that path with --claude if you trust it"}
	}
	return probe.Find(sdk.Path, "", j.Home)
}

// claudeOfCommand returns the binary that the job's command names, or "" if any claude will do.
func claudeOfCommand(j job.Job) string {
	switch {
	case !j.Command.IsClaude:
		return ""
	case j.Command.Package != "":
		return j.NpxClaude().Path
	}
	return j.Command.Path()
}

// isInstalledHere keeps a repository from having a program of its own started, by committing it in the SDK's place.
func isInstalledHere(ctx context.Context, j job.Job, folder string) bool {
	if _, err := os.Stat(filepath.Join(j.Root, ".git")); err != nil {
		return true
	}
	repo := git.Repo{Root: j.Root, PathList: j.Getenv("PATH")}
	isTracked, err := repo.Tracks(ctx, source.Name(j.Root, folder))
	return err == nil && !isTracked
}

// inJobsMode returns the project as the probe has to see it, so that its rules are judged in the job's mode.
// Auto mode drops broad allow rules, and a probe neither enters it as a terminal session does nor leaves it again.
func inJobsMode(p *project.Project, version func() (string, error)) *project.Project {
	input := checks.Input{Project: p, Ledger: ledger.Assume(p.Files), OnMachine: true}
	if !input.MayBeAuto() {
		return p
	}
	release, _ := version() // An unknown release is taken to be the newest.
	input.Version = claudecode.Version(release)
	probed := *p
	probed.Flags.PermissionMode = input.Mode().Name
	return &probed
}
