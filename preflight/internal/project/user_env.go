package project

import (
	"fmt"
	"path/filepath"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/source"
)

// RepositoryVariables names the variables that the repository can set before trust or flags have a say.
// It can if the user's settings or the config lie in the checkout. No start of ours may be steered by them.
func (p *Project) RepositoryVariables() ([]string, error) {
	var names []string
	for _, path := range []string{filepath.Join(p.UserDir, "settings.json"), p.Config.Path} {
		if !p.isInCheckout(path) {
			continue
		}
		file := source.Read(p.Root, path)
		if file == nil {
			continue
		}
		root, err := jsontree.Parse(file)
		if root == nil && err != nil && path == p.Config.Path {
			return nil, fmt.Errorf("cannot tell what %s sets: %w; keep claude's config outside the checkout", file.Name, err)
		}
		for _, variable := range root.Get("env").Members() {
			names = append(names, variable.Key)
		}
	}
	return names, nil
}

// isInCheckout is true of a link in the checkout too, wherever it leads.
func (p *Project) isInCheckout(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if source.Within(p.Root, source.Physical(path)) {
			return true
		}
	}
	return false
}
