// Package git asks the few questions that we have about a checkout. It uses only commands that read
// the index and the object store, and switches off every way for them to run a configured command.
package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"claude-preflight/probe"
)

const timeout = 5 * time.Second

// Repo is the checkout at Root. The names of files that it takes and returns are relative to Root.
type Repo struct {
	Root string
	// PathList is the PATH in which to find git.
	PathList string
}

func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	path := probe.LookPath("git", probe.PathWithout(r.Root, r.PathList)+":/usr/local/bin")
	if path == "" {
		return "", exec.ErrNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, append([]string{
		"--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null",
	}, args...)...)
	cmd.Dir, cmd.WaitDelay = r.Root, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = []string{
		"PATH=" + filepath.Dir(path) + ":/usr/bin:/bin", "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0",
		// A partial clone would fetch through its configured ssh command.
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
		// Naming the directory also lifts the ownership check, which guards against the commands disabled here.
		"GIT_DIR=" + filepath.Join(r.Root, ".git"), "GIT_WORK_TREE=" + r.Root,
	}
	out, err := cmd.Output()
	return string(out), err
}

// Tracks reports whether the file is in the index or in that of a submodule.
// Case is ignored, as some file systems do.
func (r Repo) Tracks(ctx context.Context, name string) (bool, error) {
	return r.tracks(ctx, ":(icase,literal)", name)
}

// TracksExactly is like Tracks, but is true only if that is certain.
func (r Repo) TracksExactly(ctx context.Context, name string) bool {
	isTracked, err := r.tracks(ctx, ":(literal)", name)
	return isTracked && err == nil
}

func (r Repo) tracks(ctx context.Context, magic, name string) (bool, error) {
	inner := r
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		inner.Root = filepath.Join(r.Root, dir)
		if _, err := os.Lstat(filepath.Join(inner.Root, ".git")); err != nil {
			continue
		}
		isSubmodule, err := r.tracks(ctx, magic, dir)
		if !isSubmodule {
			return false, err
		}
		return inner.tracks(ctx, magic, name[len(dir)+1:])
	}
	out, err := r.run(ctx, "ls-files", "--", magic+name)
	return out != "", err
}

// Matching returns the tracked files that match a pattern, in which * takes slashes too.
func (r Repo) Matching(ctx context.Context, pattern string) []string {
	names, _ := r.list(ctx, "ls-files", pattern)
	return names
}

// Unignored returns the files that match a pattern and are tracked or could be added.
func (r Repo) Unignored(ctx context.Context, patterns ...string) ([]string, error) {
	return r.list(ctx, "ls-files --cached --others --exclude-standard", patterns...)
}

// Ignored tells for each of the files whether git is told to leave it out and does not track it.
// If git cannot tell, none is.
func (r Repo) Ignored(ctx context.Context, names []string) map[string]bool {
	const batchSize = 1000
	isIgnored := map[string]bool{}
	for batch := range slices.Chunk(names, batchSize) {
		ignored, _ := r.list(ctx, "--literal-pathspecs ls-files --others --ignored --exclude-standard", batch...)
		for _, name := range ignored {
			isIgnored[name] = true
		}
	}
	return isIgnored
}

// Ignores reports whether git is told to leave out a file or folder, which need not exist.
func (r Repo) Ignores(ctx context.Context, name string) bool {
	_, err := r.run(ctx, "check-ignore", "--quiet", "--", "./"+name)
	return err == nil
}

// list runs a command that prints the names of files.
func (r Repo) list(ctx context.Context, command string, patterns ...string) ([]string, error) {
	out, err := r.run(ctx, slices.Concat(strings.Fields(command), []string{"-z", "--"}, patterns)...)
	return strings.FieldsFunc(out, func(char rune) bool { return char == 0 }), err
}
