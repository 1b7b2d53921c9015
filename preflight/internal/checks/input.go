package checks

import (
	"context"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// Input is what the checks look at.
type Input struct {
	*project.Project
	*ledger.Ledger
	Policy  *policy.Policy
	Version claudecode.Version
	// OnMachine is false for an audit, which judges the files and not the machine that it runs on.
	OnMachine bool
	// IsGitIgnored reports whether git ignores a file, named from the checkout's root.
	IsGitIgnored func(name string) bool
}

// JobInput is for judging a job on this machine. The version is empty if no claude was asked.
func JobInput(ctx context.Context, p *project.Project, l *ledger.Ledger, version claudecode.Version) *Input {
	return complete(ctx, &Input{Project: p, Ledger: l, Version: version, OnMachine: true})
}

// AuditInput is for judging a repository from its own files alone.
func AuditInput(ctx context.Context, p *project.Project) *Input {
	repository := p.RepositoryOnly()
	return complete(ctx, &Input{Project: repository, Ledger: ledger.Assume(repository.Files)})
}

func complete(ctx context.Context, in *Input) *Input {
	in.IsGitIgnored = gitIgnoreLookup(ctx, in.Project)
	facts := in.PolicyFacts()
	facts.Version = in.Version
	facts.Bypass = in.Mode().Name == bypassMode
	in.Policy = policy.New(in.Ledger, facts)
	return in
}

// Setting returns the value that wins at a path of keys such as "sandbox.enabled", and its file. Both can be nil.
func (in *Input) Setting(path string) (*settings.File, *jsontree.Node) {
	return in.Strongest(path, in.Loads)
}

// managedSetting is like Setting, but looks at managed policy alone.
func (in *Input) managedSetting(path string) (*settings.File, *jsontree.Node) {
	return in.Strongest(path, func(f *settings.File) bool { return f.Scope == settings.Managed && in.Loads(f) })
}

// restricts reports whether a live deny or ask rule covers this rule, read as one of the project's.
func (in *Input) restricts(text string) bool {
	file := &settings.File{Scope: settings.Project, Anchors: in.Anchors(settings.Project)}
	return in.Policy.IsCovered(policy.NewEntry(file, settings.Ask, text))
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
