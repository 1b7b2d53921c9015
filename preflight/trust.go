package preflight

import (
	"cmp"
	"context"
	"slices"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/trustfile"
)

// byConfig groups workspaces by their config. They differ only if CLAUDE_CONFIG_DIR is relative.
func byConfig(workspaces []*workspace) map[trustfile.Config][]*workspace {
	groups := map[trustfile.Config][]*workspace{}
	for _, w := range workspaces {
		groups[w.config] = append(groups[w.config], w)
	}
	return groups
}

// having hands ask the keys of each config's workspaces, and returns the workspaces whose keys it gives back.
func having(workspaces []*workspace, ask func(trustfile.Config, []string) ([]string, error)) (map[*workspace]bool, error) {
	found := map[*workspace]bool{}
	for config, group := range byConfig(workspaces) {
		var keys []string
		owners := map[string][]*workspace{}
		for _, w := range group {
			keys = append(keys, w.place.Keys...)
			for _, key := range w.place.Keys {
				owners[key] = append(owners[key], w)
			}
		}
		given, err := ask(config, keys)
		if err != nil {
			return nil, err
		}
		for _, key := range given {
			for _, w := range owners[key] {
				found[w] = true
			}
		}
	}
	return found, nil
}

func (r *run) untrusted(ctx context.Context) (map[*workspace]bool, error) {
	return having(r.workspaces, func(config trustfile.Config, keys []string) ([]string, error) { return config.Pending(ctx, keys, true) })
}

func (r *run) readTrust(ctx context.Context) error {
	untrusted, err := r.untrusted(ctx)
	if err != nil {
		return err
	}
	for _, w := range r.workspaces {
		if w.Trust = TrustAlready; untrusted[w] {
			w.Trust = TrustUntrusted
		}
	}
	return nil
}

// setTrust writes each config once.
func (r *run) setTrust(ctx context.Context, workspaces []*workspace) error {
	inPlace := map[trustfile.Config]bool{}
	changed, err := having(workspaces, func(config trustfile.Config, keys []string) ([]string, error) {
		if r.DryRun {
			return config.Pending(ctx, keys, r.grantsTrust())
		}
		change, err := config.Set(ctx, keys, r.grantsTrust())
		inPlace[config] = change.InPlace
		r.Log.Debug().Str("config", config.Path).Strs("changed", change.Keys).Err(err).Msg("set trust")
		return change.Keys, err
	})
	if err != nil {
		return err
	}
	return eachOf(workspaces, func(w *workspace) error {
		w.Changed, w.InPlace = w.Changed || changed[w], w.InPlace || changed[w] && inPlace[w.config]
		switch {
		case r.DryRun:
		case !r.grantsTrust():
			w.Trust = TrustUntrusted
		case w.Changed:
			w.Trust = TrustAdded
		default:
			w.Trust = TrustAlready
		}
		if w.Changed && r.grantsTrust() {
			return describeEnabled(w)
		}
		return nil
	})
}

func describeEnabled(w *workspace) error {
	p, err := w.project()
	if err != nil {
		return err
	}
	var enabled settings.Contents
	for _, file := range p.Files {
		if !file.Unread() && inventory.NeedsTrust(p, file) {
			enabled.Entries = append(enabled.Entries, file.Entries...)
		}
	}
	enabled.Entries = slices.DeleteFunc(enabled.Entries, func(e *settings.Entry) bool { return e.Restricts })
	w.Enabled = cmp.Or(enabled.Tally(), "no grants yet")
	return nil
}
