// Package settings holds Claude Code's settings files, each read once, with positions.
package settings

import (
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/source"
)

// Scope says whose file it is.
type Scope string

// The scopes, from the weakest to the strongest.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"
	Flag    Scope = "flag"
	Managed Scope = "managed"
)

// InRepository reports whether a repository can supply the scope's file.
func (s Scope) InRepository() bool { return s == Project || s == Local }

// Reach says whether claude looks at a file when it starts in the job's directory.
type Reach int

const (
	// Read is for a file that claude reads.
	Read Reach = iota
	// Inherited is for the root's local settings, which claude reads unless another user owns the repository.
	Inherited
	// Above is for the project settings of a directory between the job's and the root, or of the root.
	Above
	// Excluded is for a file that the job's flags switch off.
	Excluded
	// Arguments is for the rules in the job's flags, which claude takes but does not list.
	Arguments
)

// File is one settings file.
type File struct {
	*source.File
	Contents
	Scope   Scope
	Reach   Reach
	Anchors rule.Anchors
	// Root is nil for an empty file. For a broken one it is as much as could be made out.
	Root *jsontree.Node
	// Broken says why the file could not be read or parsed.
	Broken error
}

// Parse reads the settings in a file.
func Parse(text *source.File, scope Scope, anchors rule.Anchors) *File {
	f := &File{File: text, Scope: scope, Anchors: anchors}
	f.Root, f.Broken = jsontree.Parse(text)
	f.Contents = f.Collect(f.Root)
	return f
}

// Unread reports whether claude is known not to look at the file.
func (f *File) Unread() bool { return f.Reach == Above || f.Reach == Excluded }

// MayLoad reports whether claude looks at the file, and can parse it.
func (f *File) MayLoad() bool { return !f.Unread() && f.Broken == nil }

// At returns the value at a path of keys joined by dots.
func (f *File) At(path string) *jsontree.Node { return f.Root.Get(strings.Split(path, ".")...) }

// DirectoryPath returns the absolute path that claude makes of an additional directory.
func (e *Entry) DirectoryPath() string {
	return source.ResolveTilde(e.At.Home, e.At.Start, strings.TrimSpace(e.Text))
}
