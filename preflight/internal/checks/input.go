package checks

import (
	"context"
	"slices"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// Loaded returns the settings files that are not known to be lost, the weakest first.
func (in *Input) Loaded() []*ledger.Account {
	return slices.DeleteFunc(slices.Clone(in.Accounts), func(a *ledger.Account) bool { return a.Fate.Lost() })
}

// Setting returns the value that wins at a path of keys such as "sandbox.enabled", and its file. Both can be nil.
func (in *Input) Setting(path string) (*settings.File, *jsontree.Node) {
	return in.Strongest(path, in.Loads)
}

const maxGitLookups = 20

// gitIgnoreLookup asks git a limited number of times, since each answer costs a process.
func gitIgnoreLookup(ctx context.Context, p *project.Project) func(name string) bool {
	lookups := 0
	return func(name string) bool {
		lookups++
		return lookups <= maxGitLookups && p.Git.Ignores(ctx, name)
	}
}
