package render

import (
	"fmt"
	"path/filepath"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

// place spells a location as FILE:LINE:COLUMN, as far as it is known.
func place(at finding.Location) string {
	switch {
	case at.Line == 0 || at.Inline:
		return at.File
	case at.Column == 0:
		return fmt.Sprintf("%s:%d", at.File, at.Line)
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}

func atPlace(at finding.Location, text string) string {
	if at.File == "" {
		return text
	}
	return place(at) + ": " + text
}

func isInRepository(at finding.Location) bool {
	return at.File != "" && !at.Inline && !filepath.IsAbs(at.File)
}

// pathOnGitHub names a file of the workspace's repository from the top of the runner's checkout,
// which the repository can lie below.
func (s Style) pathOnGitHub(w *preflight.Workspace, file string) string {
	if s.Checkout == "" {
		return file
	}
	checkout, err := filepath.EvalSymlinks(s.Checkout)
	if err != nil {
		return file
	}
	inside, err := filepath.Rel(checkout, filepath.Join(w.Root, file))
	if err != nil || !filepath.IsLocal(inside) {
		return file
	}
	return inside
}
