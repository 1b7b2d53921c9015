package inventory

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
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

// inProject starts an item that is in one of the repository's files.
func inProject(file *source.File) Item { return Item{File: file, Scope: settings.Project} }

// withDigest makes an item stand for the whole of its file.
func (i Item) withDigest(kind, digest string) Item {
	i.Kind, i.Name, i.Value = kind, i.File.Name, &jsontree.Node{Kind: jsontree.String, Text: digest}
	return i
}

// Digest returns what is recorded in the place of a text.
func Digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
