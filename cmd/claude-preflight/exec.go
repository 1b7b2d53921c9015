package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"claude-preflight/preflight"
)

const (
	exitCannotRun exitStatus = 126
	exitNotFound  exitStatus = 127
)

// become replaces this process with CMD. It returns only if CMD could not be started.
func (a *app) become(launch preflight.Launch) error {
	err := execute(launch, a.env)
	a.complain(fmt.Errorf("cannot run %s: %w", a.jobCommand[0], err))
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}

func execute(launch preflight.Launch, env environment) error {
	if launch.Dir != "" {
		if err := os.Chdir(launch.Dir); err != nil {
			return err
		}
		env = env.with("PWD", launch.Dir)
	}
	path, err := exec.LookPath(cmp.Or(launch.Path, launch.Args[0]))
	if err != nil {
		return err
	}
	return syscall.Exec(path, launch.Args, env)
}
