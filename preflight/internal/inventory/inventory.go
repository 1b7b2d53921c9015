// Package inventory lists all that configures claude in a repository, but for what is known to be harmless.
package inventory

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/task"
)

// Inventory is all that was found.
type Inventory struct {
	Items []Item
	// Doubts are about the commands whose code is not all among the items.
	Doubts []Doubt
}

// Doubt says why the code that an item runs is not known.
type Doubt struct {
	Item   Item
	Reason string
}

// HeldBack lists what the job would use, but only with trust. Of the Markdown files only agents can hold any.
func HeldBack(p *project.Project) []Item {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(file *settings.File) bool {
		return !file.Scope.InRepository() || file.Unread()
	})
	var agents []*skill.Skill
	for _, dir := range p.DirsToRoot() {
		agents = append(agents, skill.FindAgents(p.Root, filepath.Join(dir, ".claude", "agents"))...)
	}
	items := declared(p, files, agents).Items
	return slices.DeleteFunc(items, func(item Item) bool { return !item.NeedsTrust || !p.Reads(item.Scope) })
}

// Take lists what the given settings files and the project's skills, agents and servers declare,
// and with that the nested .claude folders, the files of plugins, and the scripts.
func Take(ctx context.Context, p *project.Project, files []*settings.File) (Inventory, error) {
	// The search and the declared items each wait for a git.
	var projects, plugins []string
	var searching task.Group
	searching.Go(func() error {
		projects, plugins = search(ctx, p.Git, p.Dir)
		return nil
	})
	skills, err := p.Skills()
	t := declared(p, files, skills)
	if err := cmp.Or(err, searching.Wait()); err != nil {
		return t.Inventory, err
	}
	nested, err := skill.Find(p.Root, projects)
	for _, s := range nested {
		t.skill(s)
	}
	for _, dir := range plugins {
		t.plugin(dir, false)
	}
	tooMuch := t.takeFiles(ctx, slices.Concat(p.DirsToRoot(), projects))
	return t.Inventory, cmp.Or(err, tooMuch)
}

// declared is quick, since it searches no folders and reads no scripts.
func declared(p *project.Project, files []*settings.File, skills []*skill.Skill) *taker {
	t := &taker{project: p, variables: map[string]string{}}
	for _, file := range files {
		t.settings(file)
	}
	for _, dir := range p.DirsToRoot() {
		t.serverFile(dir)
	}
	for _, s := range skills {
		t.skill(s)
	}
	t.sharedNames(skills)
	for _, dir := range p.DirsToRoot() {
		for _, plugin := range project.SkillPlugins(dir) {
			t.plugin(plugin, dir == p.Dir) // Claude loads those of the start directory, once it has trust.
		}
	}
	return t
}

// NeedsTrust reports whether claude holds back the file's allow rules and directories until it has trust.
func NeedsTrust(p *project.Project, file *settings.File) bool {
	if file.Scope != settings.Local {
		return file.Scope == settings.Project
	}
	tracked, known := p.Tracked()[file]
	folder, err := os.Lstat(filepath.Dir(file.Path))
	return tracked || !known || err != nil || !folder.IsDir()
}

// taker collects an inventory.
type taker struct {
	Inventory
	project *project.Project
	// variables are those that the settings give to commands.
	variables map[string]string
	// plugins are folders, and manifests are the files that a setting names as a marketplace.
	plugins, manifests []string
}

// add takes an item whose place is the value, unless it has one already.
func (t *taker) add(item Item, kind, name string, value *jsontree.Node) {
	item.Kind, item.Name, item.Value = kind, name, value
	if value != nil && item.Span == nil {
		item.Span = &value.Span
	}
	t.Items = append(t.Items, item)
}

func (t *taker) unreadable(file *source.File) {
	t.add(Item{File: file, Scope: settings.Project, Grants: true}, Unreadable, file.Name, nil)
}

// renamed returns a node under another key, so that its own does not count as a sign of a secret.
func renamed(node *jsontree.Node, key string) *jsontree.Node {
	copied := *node
	copied.Key = key
	return &copied
}

func listOf(texts []string) *jsontree.Node {
	list := &jsontree.Node{Kind: jsontree.Array, Key: "allow"} // Under this key rules are shown as written.
	for _, text := range texts {
		list.Children = append(list.Children, &jsontree.Node{Kind: jsontree.String, Text: text})
	}
	return list
}
