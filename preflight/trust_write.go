package preflight

import (
	"context"
	"errors"
	"slices"

	"claude-preflight/trustfile"
)

const maxTrustWrites = 5

var errTrustLost = errors.New("another process keeps overwriting the trust in the config; " +
	"stop the claude sessions that share it, or give this job its own CLAUDE_CONFIG_DIR")

// keysByConfig groups the trust keys by their config. Configs differ only if CLAUDE_CONFIG_DIR is relative.
func keysByConfig(workspaces []workspace) map[trustfile.Config][]string {
	keys := map[trustfile.Config][]string{}
	for _, w := range workspaces {
		if len(w.job.Keys) > 0 { // A missing directory has none.
			keys[w.job.Config] = append(keys[w.job.Config], w.job.Keys...)
		}
	}
	return keys
}

// keySet is some of the trust keys of some configs.
type keySet map[configKey]bool

type configKey struct{ config, key string }

func (s keySet) add(config trustfile.Config, keys []string) {
	for _, key := range keys {
		s[configKey{config.Path, key}] = true
	}
}

func (s keySet) has(w workspace) bool {
	return slices.ContainsFunc(w.job.Keys, func(key string) bool { return s[configKey{w.Config, key}] })
}

// pendingKeys returns the keys whose trust is not as wanted.
func pendingKeys(ctx context.Context, workspaces []workspace, trusted bool) (keySet, error) {
	pending := keySet{}
	for config, keys := range keysByConfig(workspaces) {
		found, err := config.Pending(ctx, keys, trusted)
		if err != nil {
			return nil, err
		}
		pending.add(config, found)
	}
	return pending, nil
}

// readTrust fills in each workspace's trust, and fails on a corrupt config.
func readTrust(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	untrusted, err := pendingKeys(ctx, workspaces, true)
	if err != nil {
		return workspaces, err
	}
	read := slices.Clone(workspaces)
	for i, w := range read {
		if untrusted.has(w) {
			read[i].Trust = TrustUntrusted
		} else if w.Key != "" {
			read[i].Trust = TrustAlready
		}
	}
	return read, nil
}

// grantTrust trusts all workspaces in one write. A dry run only marks those that would change.
func (r request) grantTrust(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	return r.setTrust(ctx, workspaces, true)
}

func (r request) setTrust(ctx context.Context, workspaces []workspace, trusted bool) ([]workspace, error) {
	if r.DryRun {
		return planTrust(ctx, workspaces, trusted)
	}
	changed, inPlace := keySet{}, keySet{}
	for config, keys := range keysByConfig(workspaces) {
		change, err := config.Set(ctx, keys, trusted)
		r.Log.Debug().Str("config", config.Path).Strs("changed", change.Keys).Err(err).Msg("set trust")
		if err != nil {
			return workspaces, err
		}
		changed.add(config, change.Keys)
		if change.InPlace {
			inPlace.add(config, change.Keys)
		}
	}

	var written []workspace
	for _, w := range workspaces {
		w.Changed = w.Changed || changed.has(w)
		w.InPlace = w.InPlace || inPlace.has(w)
		switch {
		case !trusted:
			w.Trust = TrustUntrusted
		case w.Changed:
			w.Trust = TrustAdded
		default:
			w.Trust = TrustAlready
		}
		written = append(written, w)
	}
	return written, nil
}

func planTrust(ctx context.Context, workspaces []workspace, trusted bool) ([]workspace, error) {
	pending, err := pendingKeys(ctx, workspaces, trusted)
	if err != nil {
		return workspaces, err
	}
	planned, err := readTrust(ctx, workspaces)
	for i, w := range planned {
		planned[i].Changed = pending.has(w)
	}
	return planned, err
}

// probeUntilTrustHolds reads the trust back after the probes, since a starting claude can overwrite it.
// Where it was lost, it is written and probed again.
func (r request) probeUntilTrustHolds(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	probed := r.probeAll(ctx, workspaces)
	for writes := 1; ctx.Err() == nil; writes++ {
		lost, err := pendingKeys(ctx, probed, true)
		if err != nil {
			return probed, err
		}
		var due []int
		var again []workspace
		for i, w := range probed {
			// A write that was lost can have come back since, from a parallel run.
			if lost.has(w) || writes == 1 && w.wasDistrusted() {
				due = append(due, i)
				again = append(again, workspaces[i])
			}
		}
		if len(due) == 0 {
			break
		}
		if writes == maxTrustWrites {
			for _, i := range due {
				probed[i].Trust = TrustUntrusted
			}
			return probed, errTrustLost
		}

		r.Log.Debug().Int("workspaces", len(due)).Msg("the trust was overwritten; writing it again")
		again, err = r.grantTrust(ctx, again)
		if err != nil {
			return probed, err
		}
		for n, w := range r.probeAll(ctx, again) {
			probed[due[n]] = w
		}
	}
	return probed, nil
}
