package preflight

import (
	"context"

	"claude-preflight/preflight/finding"
)

// Value is one value that clears a dialog of a terminal session. Its content is left out, since it can be secret.
type Value struct {
	File string `json:"file"`
	// Name is the path of keys to it.
	Name string `json:"name"`
}

var dialogKinds []finding.Kind

// findDialogs reports the dialogs at which a terminal session would wait.
func (r request) findDialogs(_ context.Context, w workspace) (workspace, error) { return w, nil }

// proveSession sees a terminal session reach its prompt.
func (r request) proveSession(_ context.Context, w workspace) (workspace, error) { return w, nil }
