package preflight

import (
	"cmp"
	"context"
	"errors"
	"os"

	"claude-preflight/preflight/internal/gate"
	"claude-preflight/preflight/internal/git"
)

var errDrift = errors.New("the grants differ from the lock, so trust was not written and no command ran")

// admit decides, before anything is written or started, whether the run may go on.
func (r *run) admit(ctx context.Context) error {
	var stops []error
	if os.Geteuid() == 0 {
		passwd, _ := os.ReadFile("/etc/passwd")
		for config := range byConfig(r.workspaces) {
			stops = append(stops, failWith(ExitRefused, gate.ForeignHome(config.Path, r.homeDir, string(passwd))))
		}
	}
	if !r.is(CommandUntrust) {
		stops = append(stops, r.each(func(w *workspace) error {
			unusableLock := r.compareLock(ctx, w)
			return cmp.Or(r.refusal(ctx, w), unusableLock)
		}))
	}
	for _, w := range r.workspaces {
		w.Findings = w.drift
		if stops = append(stops, w.err); r.grantsTrust() && r.fails(w.drift) {
			stops = append(stops, failWith(ExitFindings, errDrift))
		}
	}
	// A write reads the config itself, and a large one is worth reading only once.
	if gravest(stops...) != nil || r.DryRun || r.is(CommandCheck, CommandShow) {
		stops = append(stops, r.readTrust(ctx))
	}
	if stop := gravest(stops...); stop != nil {
		return stop
	}
	return nil
}

func (r *run) refusal(ctx context.Context, w *workspace) error {
	var fork, broad error
	if (r.grantsTrust() || r.Live) && !r.AllowFork && !w.reviewed {
		fork = gate.Fork(r.getenv, func() string { return git.Repo{Root: w.Root, PathList: r.getenv("PATH")}.Head(ctx) })
	}
	if r.grantsTrust() && !r.AllowBroadTrust {
		broad = gate.Broad(w.place, r.homeDir)
	}
	return failWith(ExitRefused, cmp.Or(fork, broad))
}
