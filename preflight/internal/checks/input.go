package checks

import (
	"context"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
)

// Input is what the checks look at.
type Input struct {
	*project.Project
	*ledger.Ledger
	Policy  *policy.Policy
	Version claudecode.Version
	// OnMachine is false for an audit, which judges the files and not the machine that it runs on.
	OnMachine bool
	// isGitIgnored reports whether git ignores a file, named from the checkout's root.
	isGitIgnored func(name string) bool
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
	in.isGitIgnored = gitIgnoreLookup(ctx, in.Project)
	facts := in.PolicyFacts()
	facts.Version = in.Version
	facts.Bypass = in.Mode().Name == claudecode.BypassMode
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

// settingOutsideRepository is like Setting, but for what a repository cannot set.
func (in *Input) settingOutsideRepository(path string) (*settings.File, *jsontree.Node) {
	return in.Strongest(path, func(f *settings.File) bool { return !f.Scope.InRepository() && in.Loads(f) })
}

// skills returns the skills and commands. Agents have other fields.
func (in *Input) skills() []*skill.Skill {
	all, _ := in.Skills() // The caller reports a failure.
	return slices.DeleteFunc(slices.Clone(all), func(s *skill.Skill) bool { return s.IsAgent })
}

// projectAgents returns the repository's agents, with those that do not load.
func (in *Input) projectAgents() []*project.Agent {
	if !in.Reads(settings.Project) {
		return nil
	}
	skills, _ := in.Skills() // The caller reports a failure.
	return project.AgentsOf(settings.Project, skills)
}

// restricts reports whether a live deny or ask rule covers this rule, read as one of the project's.
func (in *Input) restricts(text string) bool {
	file := &settings.File{Scope: settings.Project, Anchors: in.Anchors(settings.Project)}
	return in.Policy.IsCovered(policy.NewEntry(file, settings.Ask, text))
}

const maxGitLookups = 500

// gitIgnoreLookup asks git about a limited number of names, since each answer costs a process.
func gitIgnoreLookup(ctx context.Context, p *project.Project) func(name string) bool {
	answers := map[string]bool{}
	return func(name string) bool {
		_, isKnown := answers[name]
		if !isKnown && len(answers) < maxGitLookups {
			answers[name] = p.Git.Ignores(ctx, name)
		}
		return answers[name]
	}
}
