package project

import (
	"path/filepath"
	"slices"

	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// RepositoryOnly returns the project without the settings that belong to this machine.
func (p *Project) RepositoryOnly() *Project {
	repository := *p
	repository.Files = slices.DeleteFunc(slices.Clone(p.Files), func(file *settings.File) bool {
		// Where the home directory is the project, one file is both the user's and the project's.
		isAlsoProjects := file.Path == filepath.Join(p.Dir, ".claude", "settings.json")
		return file.Scope == settings.Managed || file.Scope == settings.User && !isAlsoProjects
	})
	return &repository
}

// IsCommitted reports whether everyone who clones the repository gets the file.
func (p *Project) IsCommitted(file *settings.File) bool {
	return file.Scope == settings.Project || file.Scope == settings.Local && p.Tracked()[file]
}

// PolicyFacts returns what a policy needs to know of the project and the file system.
func (p *Project) PolicyFacts() policy.Facts {
	return policy.Facts{Dir: p.Dir, Root: p.Root, Exists: source.Exists, IsDir: source.IsDir, IsCommitted: p.IsCommitted}
}
