package preflight

import (
	"context"
	"maps"
	"slices"

	"claude-preflight/preflight/internal/dialog"
	"claude-preflight/trustfile"
)

// editsByFile groups edits by their file. Workspaces differ in their files only if CLAUDE_CONFIG_DIR is relative.
type editsByFile map[trustfile.Config][]trustfile.Edit

func (e editsByFile) add(file trustfile.Config, edits []trustfile.Edit) {
	if len(edits) > 0 {
		e[file] = append(e[file], edits...)
	}
}

// outcome is the edits that changed a file, or would. Each is true if its write was not atomic.
type outcome map[editName]bool

type editName struct {
	file, value, item string
	action            trustfile.Action
}

func nameOf(file trustfile.Config, e trustfile.Edit) editName {
	return editName{file.Path, e.String(), e.Item, e.Action}
}

// among returns those of the edits that are in the outcome.
func (o outcome) among(file trustfile.Config, edits []trustfile.Edit) []trustfile.Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e trustfile.Edit) bool {
		_, isIn := o[nameOf(file, e)]
		return !isIn
	})
}

// needed finds what the edits would change, and fails on a corrupt file.
func (e editsByFile) needed(ctx context.Context) (outcome, error) {
	found := outcome{}
	for file, edits := range e {
		needed, err := file.Needed(ctx, edits)
		if err != nil {
			return nil, err
		}
		for _, edit := range needed {
			found[nameOf(file, edit)] = false
		}
	}
	return found, nil
}

// apply writes each file once. On a failure it returns what was written before it.
func (r request) apply(ctx context.Context, e editsByFile) (outcome, error) {
	if r.DryRun {
		return e.needed(ctx)
	}
	done := outcome{}
	for file, edits := range e {
		applied, err := file.Apply(ctx, edits)
		r.Log.Debug().Str("config", file.Path).Int("changed", len(applied.Edits)).Err(err).Msg("set trust")
		if err != nil {
			return done, err
		}
		for _, edit := range applied.Edits {
			done[nameOf(file, edit)] = applied.InPlace
		}
	}
	return done, nil
}

// writeEdits makes each workspace's edits, and reports them in it. A dry run only reports.
func (r request) writeEdits(ctx context.Context, workspaces []workspace) ([]workspace, error) {
	configs, settings := editsByFile{}, editsByFile{}
	for _, w := range workspaces {
		configs.add(w.job.Config, w.edits.Config)
		settings.add(w.job.Config.UserSettings(), w.edits.Settings)
	}

	// A corrupt file of either kind stops the run before anything is written.
	if _, err := settings.needed(ctx); err != nil {
		return workspaces, err
	}
	done, err := r.apply(ctx, configs)
	if err != nil {
		return workspaces, err
	}
	doneToSettings, err := r.apply(ctx, settings)
	maps.Copy(done, doneToSettings)

	written := make([]workspace, 0, len(workspaces))
	for _, w := range workspaces {
		w = w.withChanges(done, w.job.Config, w.edits.Config)
		w = w.withChanges(done, w.job.Config.UserSettings(), w.edits.Settings)
		if len(doneToSettings) > 0 {
			w.project = lazyProject(ctx, w.job)
		}
		written = append(written, w)
	}
	return written, err
}

// withChanges reports those of a workspace's edits to one file that changed it.
func (w workspace) withChanges(done outcome, file trustfile.Config, edits []trustfile.Edit) workspace {
	isReported := map[Value]bool{}
	for _, value := range w.Values {
		isReported[value] = true
	}
	w.Values = slices.Clone(w.Values)
	for _, e := range done.among(file, edits) {
		w.Changed = true
		w.InPlace = w.InPlace || done[nameOf(file, e)]
		isRemoval := e.Action != trustfile.SetTrue && e.Action != trustfile.AddItem
		value := Value{File: file.Path, Name: dialog.Name(e), Removed: isRemoval, Note: dialog.Note(e)}
		if e.IsTrust() && !isRemoval {
			w.Trust = TrustAdded
		}
		w.TrustRemoved = w.TrustRemoved || e.IsTrust() && isRemoval
		if !e.IsTrust() && !isReported[value] {
			w.Values = append(w.Values, value)
			isReported[value] = true
		}
	}
	return w
}
