package preflight

import "context"

// sendLivePrompt proves login and model with one real prompt, if that was asked for.
func (r request) sendLivePrompt(ctx context.Context, w workspace) (workspace, error) {
	if !r.Live {
		return w, nil
	}
	err := w.proof.claude.Live(ctx, w.Dir, w.job.Flags)
	w.Live = err == nil
	return w, err
}
