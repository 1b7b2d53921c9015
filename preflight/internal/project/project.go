// Package project reads all that claude would read when it starts in a directory.
package project

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/prose"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/trustfile"
)

// Project is a job's configuration.
type Project struct {
	job.Job
	Git git.Repo
	// Files are in order of strength, the weakest first.
	Files []*settings.File
	// Skills reads the skills, commands and agents on first use.
	Skills func() ([]*skill.Skill, error)
	// Agents reads the agents of every scope on first use, the strongest first, with those that do not load.
	Agents func() []*Agent
	// ServerFiles reads the managed, flag and .mcp.json server lists on first use, the strongest first.
	ServerFiles func() []*ServerFile
	// ConfigServers reads the server lists in claude's config on first use, the strongest first.
	ConfigServers func() []*ServerFile
	// ConfigEnv reads the variables that claude's config sets. The config can be large, so ask only when it matters.
	ConfigEnv func() map[string]string
	// Bans reads what the CLAUDE.md files forbid, on first use.
	Bans func() []prose.Ban
	// Tracked says for each local settings file whether git tracks it. One that git cannot judge is absent.
	Tracked func() map[*settings.File]bool
}

// Load reads the settings. It fails only if the job's --settings file is missing.
func Load(ctx context.Context, job job.Job) (*Project, error) {
	p := &Project{Job: job, Git: git.Repo{Root: job.Root, PathList: job.Getenv("PATH")}}
	p.add(settings.User, settings.Read, filepath.Join(job.UserDir, "settings.json"))
	p.add(settings.Project, settings.Read, filepath.Join(job.Dir, ".claude", "settings.json"))
	for _, dir := range p.DirsToRoot()[1:] {
		p.add(settings.Project, settings.Above, filepath.Join(dir, ".claude", "settings.json"))
	}
	p.add(settings.Local, settings.Read, filepath.Join(job.Dir, ".claude", "settings.local.json"))
	keyDir := trustfile.KeyDir(job.Keys[0])
	if keyDir != job.Dir && keyDir != source.Physical(job.Home) {
		p.add(settings.Local, settings.Inherited, filepath.Join(keyDir, ".claude", "settings.local.json"))
	}
	if err := errors.Join(p.addArguments(), p.addSettingsFlag()); err != nil {
		return nil, err
	}
	p.addManaged()

	p.Skills = sync.OnceValues(func() ([]*skill.Skill, error) { return skill.Find(job.Root, p.DirsToRoot()) })
	p.Agents = sync.OnceValue(p.agents)
	p.ServerFiles = sync.OnceValue(p.serverFiles)
	p.ConfigServers = sync.OnceValue(p.configServers)
	p.ConfigEnv = sync.OnceValue(p.configEnv)
	p.Bans = sync.OnceValue(p.bans)
	p.Tracked = sync.OnceValue(func() map[*settings.File]bool { return p.trackedLocals(ctx) })
	return p, nil
}

func (p *Project) addManaged() {
	if source.IsAbsent(p.ManagedDir) {
		return
	}
	p.add(settings.Managed, settings.Read, filepath.Join(p.ManagedDir, "managed-settings.json"))
	dir := filepath.Join(p.ManagedDir, "managed-settings.d")
	dropIns, unreadable := source.List(p.Root, dir)
	if unreadable != nil {
		p.addText(unreadable, settings.Managed, settings.Read, p.Anchors(settings.Managed))
	}
	for _, entry := range dropIns {
		name := entry.Name()
		if !entry.IsDir() && strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			p.add(settings.Managed, settings.Read, filepath.Join(dir, name))
		}
	}
}

// add reads a file unless it was read already, as when the home directory is the project.
func (p *Project) add(scope settings.Scope, reach settings.Reach, path string) {
	text := source.Read(p.Root, path)
	isSame := func(f *settings.File) bool {
		countsTwice := f.Scope == scope || f.Scope == settings.User && !f.Unread()
		return countsTwice && f.Text == text.Text && source.Physical(f.Path) == source.Physical(path)
	}
	if text == nil || slices.ContainsFunc(p.Files, isSame) {
		return
	}
	if scope != settings.Managed && !p.Flags.Loads(string(scope)) {
		if reach == settings.Above {
			return
		}
		reach = settings.Excluded
	}
	p.addText(text, scope, reach, p.Anchors(scope))
}

func (p *Project) addText(text *source.File, scope settings.Scope, reach settings.Reach, at rule.Anchors) {
	file := settings.Parse(text, scope, at)
	file.Reach = reach
	p.Files = append(p.Files, file)
}

// Anchors are what the path rules of a scope are relative to.
func (p *Project) Anchors(scope settings.Scope) rule.Anchors {
	at := rule.Anchors{Home: p.Home, Source: p.Dir, Start: p.Dir}
	if scope == settings.User {
		at.Source = p.UserDir
	}
	return at
}

func (p *Project) trackedLocals(ctx context.Context) map[*settings.File]bool {
	tracked := map[*settings.File]bool{}
	for _, file := range p.Files {
		if file.Scope != settings.Local {
			continue
		}
		repo := p.Git
		if file.Reach == settings.Inherited {
			repo.Root = filepath.Dir(filepath.Dir(file.Path))
		}
		isTracked, err := repo.Tracks(ctx, source.Name(repo.Root, file.Path))
		if err == nil {
			tracked[file] = isTracked
		}
	}
	return tracked
}

func (p *Project) bans() (bans []prose.Ban) {
	for _, dir := range p.DirsToRoot() {
		for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md"} {
			file := source.Read(p.Root, filepath.Join(dir, name))
			if file != nil && file.InCheckout() {
				bans = append(bans, prose.Bans(file)...)
			}
		}
	}
	return bans
}

// DirsToRoot returns the start directory and its parents within the checkout.
func (p *Project) DirsToRoot() []string {
	return slices.DeleteFunc(source.Upward(p.Dir), func(dir string) bool { return !source.Within(p.Root, dir) })
}

// Place gives a hook's variables.
func (p *Project) Place() shell.Place { return shell.Place{Home: p.Home, Project: p.Dir, Root: p.Root} }

// Strongest returns the value that wins at a path of keys, among the files that pass the filter.
func (p *Project) Strongest(path string, counts func(*settings.File) bool) (*settings.File, *jsontree.Node) {
	for _, file := range slices.Backward(p.Files) {
		node := file.At(path)
		if node != nil && counts(file) {
			return file, node
		}
	}
	return nil, nil
}

// Prefetch starts the lazy reads, so that they overlap other work. Call wait before the run ends.
func (p *Project) Prefetch() (wait func()) {
	var reads task.Group
	reads.Go(func() error {
		p.Tracked()
		return nil
	})
	reads.Go(func() error {
		_, err := p.Skills()
		return err
	})
	// A failure is remembered, and met again by whoever needs the answer.
	return func() { _ = reads.Wait() }
}
