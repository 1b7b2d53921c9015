package preflight

import (
	"context"
	"errors"
	"os"
	"os/user"

	"claude-preflight/preflight/internal/gate"
	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/probe"
)

var errDrift = errors.New("the grants differ from the lock, so trust was not written and no command ran")

type homeAndConfig struct{ home, config string }

// checkHome fails if there is no config to use, or if root would take over another account's.
func (r request) checkHome(_ context.Context, w workspace) (workspace, error) {
	if err := needConfig(w.job); err != nil {
		return w, err
	}
	if os.Geteuid() != 0 {
		return w, nil
	}
	home, config, env := w.job.Home, w.Config, r.Env
	refusal := r.foreignHomes.Get(homeAndConfig{home, config}, func() error {
		return accounts(env).ForeignHome(config, home)
	})
	return w, failWith(ExitRefused, refusal)
}

func accounts(env []string) gate.Accounts {
	passwd, _ := os.ReadFile("/etc/passwd") // An image can do without one.
	return gate.Accounts{
		ByHome:  gate.ParsePasswd(string(passwd)),
		Lookup:  user.LookupId,
		SudoUID: probe.Getenv(env, "SUDO_UID"),
		SudoGID: probe.Getenv(env, "SUDO_GID"),
	}
}

func needConfig(j job.Job) error {
	if j.Home != noHome || j.Getenv("CLAUDE_CONFIG_DIR") != "" {
		return nil
	}
	return failWith(ExitConfig,
		errors.New("cannot find the config: HOME is not set and this user has no home; set HOME or CLAUDE_CONFIG_DIR"))
}

// refuseFork fails in a checkout that CI made from a stranger's code.
func (r request) refuseFork(ctx context.Context, w workspace) (workspace, error) {
	if r.AllowFork {
		return w, nil
	}
	repo := git.Repo{Root: w.Root, PathList: w.job.Getenv("PATH")}
	head := func() string { return repo.Head(ctx) }
	return w, failWith(ExitRefused, r.ci.Fork(ctx, head))
}

// newCI reads our own variables, whatever the job's command does to its own.
func newCI(o Options) *gate.CI {
	getenv := func(name string) string { return probe.Getenv(o.Env, name) }
	return &gate.CI{Getenv: getenv, Token: o.GitHubToken}
}

// refuseForkIfLive keeps a live prompt from running a stranger's hooks.
func (r request) refuseForkIfLive(ctx context.Context, w workspace) (workspace, error) {
	if !r.Live {
		return w, nil
	}
	return r.refuseFork(ctx, w)
}

// refuseBroadKey fails if the trust key stands for far more than the workspace.
func (r request) refuseBroadKey(_ context.Context, w workspace) (workspace, error) {
	if r.AllowBroadTrust {
		return w, nil
	}
	return w, failWith(ExitRefused, gate.Broad(w.job.Workspace, w.job.Home))
}

// refusalOrDrift returns the gravest refusal or difference from a lock, or nil.
func (r request) refusalOrDrift(workspaces []workspace) error {
	if failure := failureOf(workspaces); failure != nil {
		return failure
	}
	for _, w := range workspaces {
		if w.hasFailingFinding(r.Strict) {
			return failWith(ExitFindings, errDrift)
		}
	}
	return nil
}

// stopEarly ends a command early. It still reads the trust, for the report, and since a corrupt config is graver.
func stopEarly(ctx context.Context, workspaces []workspace, reason error) ([]workspace, error) {
	workspaces, err := readTrust(ctx, workspaces)
	return workspaces, gravest(reason, err)
}
