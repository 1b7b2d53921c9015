// Package git asks the few questions that we have about a checkout. It uses only commands that read
// the index and the object store, and switches off every way for them to run a configured command.
package git

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"claude-preflight/probe"
)

const timeout = 5 * time.Second

// Repo is the checkout at Root.
type Repo struct {
	Root string
	// PathList is the PATH in which to find git.
	PathList string
}

func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	path := probe.LookPath("git", r.PathList+":/usr/bin:/usr/local/bin")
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

// Head returns the commit that is checked out, or "".
func (r Repo) Head(ctx context.Context) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(out)
}

// Tracks reports whether the file, relative to Root, is in the index.
func (r Repo) Tracks(ctx context.Context, name string) (bool, error) {
	out, err := r.run(ctx, "ls-files", "--", ":(icase,literal)"+name)
	return out != "", err
}

// Ignores reports whether the file, relative to Root, is one that git is told to leave out.
func (r Repo) Ignores(ctx context.Context, name string) bool {
	_, err := r.run(ctx, "check-ignore", "--quiet", "--", "./"+name)
	return err == nil
}

// ErrUncommitted means that a change is only in the working tree.
var ErrUncommitted = errors.New("not committed")

// Introduced returns the id and subject of the commit that added needle to the file or removed it,
// or that last changed the file if needle is empty. Text is the file's content now.
// It returns "" if the history that is here does not tell.
func (r Repo) Introduced(ctx context.Context, name, text, needle string) (string, error) {
	if r.Head(ctx) == "" {
		return "", nil
	}
	committed, _ := r.run(ctx, "cat-file", "blob", "HEAD:"+name)
	args := []string{"log", "-1", "--no-textconv", "--no-ext-diff", "--no-show-signature", "--no-follow", "--no-patch", "--format=%p%x00%h %s"}
	if needle == "" && committed != text || needle != "" && strings.Count(committed, needle) != strings.Count(text, needle) {
		return "", ErrUncommitted
	}
	if needle != "" {
		args = append(args, "-S"+needle)
	}
	out, _ := r.run(ctx, append(args, "--", ":(literal)"+name)...)
	parents, commit, _ := strings.Cut(strings.TrimSpace(out), "\x00")
	if parents == "" {
		// The oldest commit of a shallow clone seems to add everything.
		if shallow, _ := r.run(ctx, "rev-parse", "--is-shallow-repository"); !strings.HasPrefix(shallow, "false") {
			return "", nil
		}
	}
	return commit, nil
}
