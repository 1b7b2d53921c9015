package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"claude-preflight/preflight"
)

const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// nextCommand is the CMD that replaces this process after a pass.
type nextCommand struct {
	argv     []string
	isClaude bool
}

// prepareCommand returns nil if there is no CMD. If CMD is claude, it is the one to prove, with its flags.
func (c *call) prepareCommand() *nextCommand {
	if len(c.argv) == 0 {
		return nil
	}
	name := c.argv[0]
	path, err := exec.LookPath(name)
	next := &nextCommand{argv: c.argv, isClaude: filepath.Base(name) == "claude" || err == nil && isSameFile(path, c.Claude)}
	if next.isClaude {
		c.ClaudeArgs = append(c.ClaudeArgs, c.argv[1:]...)
		if err == nil {
			c.Claude = path
		} else if name != "claude" {
			c.Claude = name
		}
	}
	return next
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// exec returns only if CMD could not be started.
func (n *nextCommand) exec(report preflight.Report) int {
	path, err := exec.LookPath(n.argv[0])
	if n.isClaude {
		// The proof holds for this binary in this directory, and for no other.
		path, err = report.Workspaces[0].ClaudePath, nil
		if !slices.ContainsFunc(report.Workspaces, func(w *preflight.Workspace) bool { return isSameFile(".", w.Dir) }) {
			err = errors.Join(os.Chdir(report.Workspaces[0].Dir), os.Setenv("PWD", report.Workspaces[0].Dir))
		}
	}
	if err == nil {
		err = syscall.Exec(path, n.argv, os.Environ())
	}
	complain(fmt.Errorf("cannot run %s: %w", n.argv[0], err))
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}
