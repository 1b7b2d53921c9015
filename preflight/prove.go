package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/probe"
)

// proof is what one complete probe showed, and the claude that gave it.
type proof struct {
	ledger.Proof
	claude probe.Claude
	// checked is nil unless the checks have run on this very ledger already.
	checked *checkResults
}

// probeAll probes each workspace, and reports the progress.
func (r request) probeAll(ctx context.Context, workspaces []workspace) []workspace {
	var turn sync.Mutex
	done := 0
	return each(ctx, workspaces, r.probe, func(_ context.Context, w workspace) (workspace, error) {
		turn.Lock()
		defer turn.Unlock()
		done++
		if r.Progress != nil {
			r.Progress(done, len(workspaces))
		}
		return w, nil
	})
}

// probe asks the job's claude what it loads in the workspace.
func (r request) probe(ctx context.Context, w workspace) (workspace, error) {
	path, err := findClaude(ctx, w.job)
	if err != nil {
		return w, err
	}
	claude := r.claudeAt(ctx, path, w.job)
	w.ClaudePath = path

	p, err := w.project()
	if err != nil {
		return w, err
	}
	if err := ledger.CheckLimits(p.Files); err != nil {
		return w, err
	}
	masked, err := p.RepositoryVariables()
	if err != nil {
		return w, err
	}

	resultsFor := checkAhead(ctx, w, p, claude.version)
	started := time.Now()
	request := probe.Request{Dir: w.Dir, Flags: flagsToProbe(p, claude.version), Masked: masked}
	proven, err := ledger.Prove(ctx, claude.Installed, request, p.Files)
	r.Log.Debug().Str("dir", w.Dir).Dur("ms", time.Since(started)).Err(err).Msg("probed")
	if failed, ok := errors.AsType[*probe.Error](err); ok && failed.Killed {
		w.job.Config.ClearAbandonedLock(context.WithoutCancel(ctx), started)
	}

	checked := resultsFor(proven)
	version, versionErr := claude.version()
	w.ClaudeVersion = version
	// Without the version, the rules that depend on the release would be given the benefit of the doubt.
	if err := cmp.Or(tooOld(version), err, versionErr); err != nil {
		return w, err
	}
	w.proof = &proof{Proof: *proven, claude: claude.Claude, checked: checked}
	w.Verified = true
	w.IgnoredLines = proven.IgnoredLines
	return w, nil
}

func tooOld(version string) error {
	if !claudecode.Version(version).Lacks(claudecode.Oldest) {
		return nil
	}
	return fmt.Errorf("this Claude Code, %s, is too old to be probed; update it to %s or later",
		version, claudecode.Oldest)
}

// wasDistrusted reports whether claude missed the trust in the config that we wrote.
func (w workspace) wasDistrusted() bool {
	return slices.ContainsFunc(w.IgnoredLines, func(line string) bool {
		distrust, _ := probe.ParseDistrust(line)
		return distrust.Config == w.Config
	})
}

// installed is one claude binary, with its answers so far.
type installed struct {
	*ledger.Installed
	version func() (string, error)
}

type claudeKey struct{ binary, pathList string }

func (r request) claudeAt(ctx context.Context, path string, j job.Job) installed {
	claude := probe.Claude{
		Path: path, Env: j.Env, Timeout: r.Timeout, OfflinePath: probe.PathWithout(j.Root, j.Getenv("PATH")),
		// A container with a read-only root may have no other place than the config's.
		TempDirs: []string{j.Getenv("TMPDIR"), "/tmp", filepath.Dir(j.Config.Path)},
	}
	return r.claudes.Get(claudeKey{path, claude.OfflinePath}, func() installed {
		version := sync.OnceValues(func() (string, error) { return claude.Version(ctx) })
		return installed{&ledger.Installed{Claude: claude}, version}
	})
}
