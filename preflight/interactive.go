package preflight

import (
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/dialog"
)

// Value is one value that answers a dialog of a terminal session. Its content is left out, since it can be secret.
type Value struct {
	// File is the config or the user's settings.
	File string `json:"file"`
	// Name is the path of keys to it.
	Name string `json:"name"`
	// Removed is true if the answer was taken back.
	Removed bool `json:"removed,omitzero"`
	// Note says what else the answer allows, if that could come as a surprise.
	Note string `json:"note,omitempty"`
}

var dialogKinds = []finding.Kind{dialog.WouldPrompt}

// validateConsents is for the commands that take them. The others ignore them.
func (o Options) validateConsents() error {
	if !slices.Contains([]Command{CommandRun, CommandCheck, CommandTrust}, o.Command) {
		return nil
	}
	for _, consent := range o.Accept {
		if !slices.Contains(dialog.Consents, consent) {
			// What was given is not repeated, since it may be the key itself.
			return usageError("--accept takes one of %s", strings.Join(dialog.Consents, ", "))
		}
	}
	if len(o.Accept) > 0 && !o.Interactive {
		return usageError("--accept answers the dialogs of a terminal session, so it goes with --interactive")
	}
	return nil
}

// findTerminalDialogs reports the dialogs at which a terminal session would wait.
func (r request) findTerminalDialogs(ctx context.Context, w workspace) (workspace, error) {
	if !w.job.Terminal {
		return w, nil
	}
	session, err := r.terminalSession(ctx, w)
	if err != nil {
		return w, err
	}
	findings, err := session.Find(ctx)
	return r.withFindings(w, findings...), err
}

// proveTerminalSession sees a terminal session reach its prompt.
func (r request) proveTerminalSession(ctx context.Context, w workspace) (workspace, error) {
	if !w.job.Interactive {
		return w, nil
	}
	session, err := r.terminalSession(ctx, w)
	if err != nil {
		return w, err
	}
	terminal, err := session.ForProbe()
	if err != nil {
		return w, err
	}
	err = w.proof.claude.ReachPrompt(ctx, terminal)
	w.ReachedPrompt = err == nil
	return w, err
}

func (r request) terminalSession(ctx context.Context, w workspace) (dialog.Session, error) {
	input, err := w.checkInput(ctx)
	session := dialog.Session{Input: input}
	if r.DryRun {
		session.Planned = w.edits
	}
	return session, err
}
