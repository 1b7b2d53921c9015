package preflight

import (
	"context"

	"claude-preflight/preflight/internal/debrief"
)

// sendLivePrompt proves login, model, MCP servers and plugins with one real prompt, if that was asked for.
func (r request) sendLivePrompt(ctx context.Context, w workspace) (workspace, error) {
	if !r.Live {
		return w, nil
	}
	session, err := w.proof.claude.LiveSession(ctx, w.Dir, w.job.Flags)
	if err != nil {
		return w, err
	}
	w.Live = true
	return r.withFindings(w, debrief.LiveFindings(session, w.job.Flags.PluginDirs)...), nil
}
