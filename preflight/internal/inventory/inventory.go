// Package inventory lists all that configures claude in a repository, but for what is known to be harmless.
package inventory

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
)

// The kinds of item, beside the lists of [settings.Lists]. Lock files store these names.
const (
	Mode        = "mode"
	Hook        = "hook"
	Helper      = "helper"
	Env         = "env"
	MCPServer   = "mcp-server"
	Sandbox     = "sandbox"
	Setting     = "setting" // any other key of a settings file
	Order       = "order"   // the sequence of the rules for one tool, where one of them is negated
	SkillGrant  = "skill-grant"
	SkillDenial = "skill-denial"
	Field       = "field"       // any other field of frontmatter
	Frontmatter = "frontmatter" // all of it, where claude may read it otherwise than we do
	Script      = "script"      // a file that a command names, or one in .claude/hooks
	Plugin      = "plugin"      // the folder of a plugin or a marketplace
	PluginFile  = "plugin-file"
	// Unreadable stands for a file whose contents are unknown. No lock holds one.
	Unreadable = "unreadable"
)

// Item is one thing that configures claude.
type Item struct {
	Kind  string
	Scope settings.Scope
	Name  string
	// Value is nil if the name says it all. It can hold credentials; see [Item.Shown].
	Value *jsontree.Node
	// IsOpaque is true if all of the value might be a secret.
	IsOpaque bool
	// Grants is true if the item is known to allow or to run something, and Restricts if to forbid something.
	// A guard does both. Of many items we know neither.
	Grants, Restricts bool
	// NeedsTrust is true if claude leaves the item out in a workspace that is not trusted.
	NeedsTrust bool
	File       *source.File
	// Span is nil for a whole file.
	Span *source.Span
	// Link is the link to a folder outside the checkout in which File was found, or nil.
	// It is shown in the place of File, since the names in such a folder are not the repository's to publish.
	Link *source.File
}

// ShownFile returns the file by which the item is named in any output.
func (i Item) ShownFile() *source.File { return cmp.Or(i.Link, i.File) }

// Shown returns the value as JSON without its secrets. It is empty if nothing is left.
func (i Item) Shown() string {
	if i.Value == nil || i.IsOpaque || i.Kind == Frontmatter {
		return ""
	}
	return i.Value.Masked()
}

// Locate returns the item's place.
func (i Item) Locate() finding.Location {
	if i.Span == nil {
		return i.ShownFile().Whole()
	}
	location := i.File.Locate(*i.Span)
	if i.IsOpaque {
		location.Excerpt = finding.Excerpt{}
	}
	return location
}

// IsRule reports whether the item is in one of the lists of permissions.
func (i Item) IsRule() bool { return slices.Contains(settings.Lists, settings.List(i.Kind)) }

// IsPrivate reports whether neither the item's name nor its value may be shown, since a link leads out to it.
func (i Item) IsPrivate() bool {
	isAboutFile := slices.Contains([]string{Order, Script, Plugin, PluginFile, Unreadable}, i.Kind)
	return i.Link != nil || !i.IsRule() && !isAboutFile && i.File.IsLinkedOut()
}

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

// Declared lists what the given settings files and the project's skills, agents and servers declare.
// It is quick, since it searches no folders and reads no scripts.
func Declared(p *project.Project, files []*settings.File) ([]Item, error) {
	t, err := declared(p, files)
	return t.Items, err
}

// Take adds to [Declared] the nested .claude folders, the files of plugins, and the scripts.
func Take(ctx context.Context, p *project.Project, files []*settings.File) (Inventory, error) {
	t, err := declared(p, files)
	if err != nil {
		return t.Inventory, err
	}
	found := Search(ctx, p.Git, p.Dir)
	nested, err := skill.Find(p.Root, found.Projects)
	for _, s := range nested {
		t.skill(s)
	}
	for _, dir := range found.Plugins {
		t.plugin(dir, false)
	}
	tooMuch := t.takeFiles(ctx, slices.Concat(p.DirsToRoot(), found.Projects))
	return t.Inventory, cmp.Or(err, tooMuch)
}

func declared(p *project.Project, files []*settings.File) (*taker, error) {
	t := &taker{project: p, variables: map[string]string{}}
	for _, file := range files {
		t.settings(file)
	}
	for _, dir := range p.DirsToRoot() {
		t.serverFile(dir)
	}
	skills, err := p.Skills()
	for _, s := range skills {
		t.skill(s)
	}
	t.sharedNames(skills)
	t.skillPlugins()
	return t, err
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
