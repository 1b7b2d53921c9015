// Package inventory lists what a repository brings: its grants, its restrictions and the commands it runs.
package inventory

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/secret"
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
	Script      = "script"
	Sandbox     = "sandbox"
	Setting     = "setting"
	SkillGrant  = "skill-grant"
	SkillDenial = "skill-denial"
	Frontmatter = "frontmatter"
	// Unreadable stands for a file whose contents are unknown. No lock holds one.
	Unreadable = "unreadable"
)

// Effect is a set of ways in which an item matters.
type Effect int

const (
	// Grants is for an item that must be reviewed when it appears or changes.
	Grants Effect = 1 << iota
	// Restricts is for an item that must be reviewed when it goes or changes.
	Restricts
)

// Item is one grant or restriction.
type Item struct {
	Kind  string
	Scope settings.Scope
	Name  string
	// Value is JSON, or empty. Env and header values in it are digests.
	Value string
	// Shown is the value for people, without those.
	Shown  string
	Effect Effect
	File   *source.File
	// Span is nil for a whole file.
	Span *source.Span
}

// Take lists what the given settings files bring, and the project's skills and MCP servers.
func Take(p *project.Project, files []*settings.File) ([]Item, error) {
	t := taker{Project: p, digests: map[string]string{}}
	for _, file := range files {
		t.settings(file)
	}
	for _, dir := range p.DirsToRoot() {
		if text := source.Read(p.Root, filepath.Join(dir, ".mcp.json")); text != nil {
			t.mcpFile(text)
		}
	}
	skills, err := p.Skills()
	for _, s := range skills {
		t.skill(s)
	}
	return t.items, err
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
	*project.Project
	items   []Item
	digests map[string]string
}

// origin is the file that items are being taken from.
type origin struct {
	file  *source.File
	scope settings.Scope
	// span, if set, stands for every place in the file.
	span *source.Span
}

func (t *taker) add(from origin, effect Effect, kind, name string, at, value *jsontree.Node) {
	item := Item{Kind: kind, Scope: from.scope, Name: name, Effect: effect, File: from.file, Span: from.span}
	if at != nil && item.Span == nil {
		item.Span = &at.Span
	}
	if value != nil {
		item.Value, item.Shown = value.Canonical(digestSecrets), value.Canonical(hideSecrets)
	}
	t.items = append(t.items, item)
}

func isSecret(parent, node *jsontree.Node) bool {
	return parent != nil && secret.Holds(parent.Key) || secret.Holds(node.Key) && !node.Is(jsontree.Object)
}

func digestSecrets(parent, node *jsontree.Node) string {
	if !isSecret(parent, node) {
		return ""
	}
	return secretDigest(node)
}

func hideSecrets(parent, node *jsontree.Node) string {
	if !isSecret(parent, node) {
		return ""
	}
	return `"…"`
}

// secretDigest takes in the name too, so that equal values under two names do not show as equal.
func secretDigest(node *jsontree.Node) string {
	return fmt.Sprintf(`"sha256:%x"`, sha256.Sum256([]byte(node.Key+"="+node.Canonical(nil))))
}
