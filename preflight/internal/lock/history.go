package lock

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// place returns the file that changed, and the text whose coming or going made the change, if one did.
func (c change) place(p *project.Project) (file *source.File, needle string) {
	if c.now != nil && c.now.Span != nil && !c.now.File.IsLinkedOut() {
		return c.now.File, c.now.File.Text[c.now.Span.Start:c.now.Span.End]
	}
	if c.now != nil {
		return c.now.ShownFile(), ""
	}
	was := c.was
	markdown, _, isFrontmatter := strings.Cut(was.Name, ".md: ")
	switch {
	case isFile(was.Kind), was.Kind == inventory.Plugin, was.Kind == linked:
		return &source.File{Name: was.Name}, ""
	case isFrontmatter:
		return &source.File{Name: markdown + ".md"}, ""
	case was.Kind == inventory.MCPServer, strings.Contains(was.Name, ".mcp.json: "):
		return nil, ""
	}
	needle = was.Name
	if was.node().Get("command") != nil {
		needle = was.node().Get("command").Str()
	} else if was.Value != nil || was.Digest != "" {
		needle = strings.TrimSuffix(was.Name[strings.LastIndexByte(was.Name, '.')+1:], "[]")
	}
	return source.At(p.Root, settingsPath(p, was.Scope)), jsontree.Quote(needle)
}

func settingsPath(p *project.Project, scope settings.Scope) string {
	switch scope {
	case settings.User:
		return filepath.Join(p.UserDir, "settings.json")
	case settings.Local:
		return filepath.Join(p.Dir, ".claude", "settings.local.json")
	}
	return filepath.Join(p.Dir, ".claude", "settings.json")
}

// history returns a sentence that says which commit made the change, or "".
func history(ctx context.Context, p *project.Project, file *source.File, needle string) string {
	if !filepath.IsLocal(file.Name) {
		return ""
	}
	now := source.Read(p.Root, filepath.Join(p.Root, file.Name))
	if now == nil {
		now = source.Inline(file.Name, "")
	}
	isBehindLink := now.Path != "" && now.Path != source.Physical(now.Path)
	if now.Err != nil || isBehindLink {
		return ""
	}
	commit, err := p.Git.Introduced(ctx, file.Name, string(now.Raw), needle)
	switch {
	case errors.Is(err, git.ErrUncommitted):
		return "The change is not committed. "
	case commit != "":
		return "It came with commit " + commit + ". "
	}
	return ""
}
