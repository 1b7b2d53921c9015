package preflight

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
)

const maxTrustWrites = 5

var errTrustLost = errors.New("another process keeps overwriting the trust in the config; " +
	"stop the claude sessions that share it, or give this job its own CLAUDE_CONFIG_DIR")

// verify proves each workspace with the real claude, and judges it.
func (r *run) verify(ctx context.Context) error {
	path, missing := probe.Find(r.Claude, r.getenv("PATH"), r.homeDir)
	if missing != nil {
		if r.is(CommandShow) && r.Claude == "" {
			missing = nil
		}
		return r.each(func(w *workspace) error { return errors.Join(r.judge(ctx, w), missing) })
	}
	claude := &ledger.Witness{Claude: probe.Claude{
		Path: path, Env: r.Env, Timeout: r.Timeout,
		// A container with a read-only root may have no other place than the config's.
		TempDirs: []string{r.getenv("TMPDIR"), "/tmp", filepath.Dir(r.workspaces[0].Config)},
	}}
	defer r.cleanUpAfterKill(ctx, time.Now())

	var version string
	var alongside task.Group
	alongside.Go(func() (err error) {
		version, err = claude.Version(ctx)
		r.Log.Debug().Str("claude", path).Str("version", version).Err(err).Msg("found claude")
		return nil
	})
	if err := errors.Join(r.proveUntilTrustHolds(ctx, claude), alongside.Wait()); err != nil {
		return err
	}
	return r.each(func(w *workspace) error {
		w.ClaudePath, w.ClaudeVersion = path, version
		if err := r.judge(ctx, w); err != nil || !r.Live || w.err != nil || r.fails(w.Findings) {
			return err
		}
		return claude.Live(ctx, w.Dir, r.flags)
	})
}

// proveUntilTrustHolds reads the trust back after the probes, since a starting claude can overwrite it.
func (r *run) proveUntilTrustHolds(ctx context.Context, claude *ledger.Witness) error {
	due := r.workspaces
	for writes := 1; ; writes++ {
		if err := r.proveAll(ctx, claude, due); err != nil || !r.grantsTrust() || ctx.Err() != nil {
			return err
		}
		lost, err := r.untrusted(ctx)
		if err != nil {
			return err
		}
		due = slices.DeleteFunc(slices.Clone(r.workspaces), func(w *workspace) bool {
			// A write that was lost can have come back since, from a parallel run.
			return !lost[w] && (writes > 1 || !w.wasDistrusted())
		})
		if len(due) == 0 {
			return nil
		}
		if writes == maxTrustWrites {
			for _, w := range due {
				w.Trust = TrustUntrusted
			}
			return errTrustLost
		}
		r.Log.Debug().Int("workspaces", len(due)).Msg("the trust was overwritten; writing it again")
		if err := r.setTrust(ctx, due); err != nil {
			return err
		}
	}
}

func (w *workspace) wasDistrusted() bool {
	return w.proof != nil && slices.ContainsFunc(w.proof.Said.Ignored, func(line string) bool {
		distrust, _ := probe.ParseDistrust(line)
		return distrust.Config == w.Config
	})
}

func (r *run) proveAll(ctx context.Context, claude *ledger.Witness, due []*workspace) error {
	var progress sync.Mutex
	done := 0
	return eachOf(due, func(w *workspace) error {
		started := time.Now()
		p, err := w.project()
		if err == nil {
			err = ledger.CheckLimits(p)
		}
		if w.proof, w.err = nil, nil; err == nil {
			wait := p.Prefetch()
			w.proof, err = ledger.Prove(ctx, p, claude)
			wait()
		}
		r.Log.Debug().Str("dir", w.Dir).Dur("ms", time.Since(started)).Err(err).Msg("probed")
		progress.Lock()
		defer progress.Unlock()
		if done++; r.Progress != nil {
			r.Progress(done, len(due))
		}
		return err
	})
}

func (r *run) cleanUpAfterKill(ctx context.Context, started time.Time) {
	killed := slices.DeleteFunc(slices.Clone(r.workspaces), func(w *workspace) bool {
		failed, ok := errors.AsType[*probe.Error](w.err)
		return !ok || !failed.Killed
	})
	for config := range byConfig(killed) {
		config.ClearAbandonedLock(context.WithoutCancel(ctx), started)
	}
}
