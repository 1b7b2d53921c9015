package lock

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// Drift is the kind of the findings about changes.
var Drift = finding.Kind{ID: "grant-drift", Doc: "A grant is new or changed, or a restriction is gone, since the lock was written"}

// Each lookup can walk the whole history.
const maxHistoryLookups = 10

// Findings describes the changes. Accept is the command that records them.
func Findings(ctx context.Context, p *project.Project, changes []Change, accept string) []finding.Finding {
	// With a file unread, what seems to be gone may only be out of sight.
	if slices.ContainsFunc(changes, Change.isUnreadable) {
		changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Now == nil })
	}
	var findings []finding.Finding
	lookups := 0
	for _, change := range changes {
		f := finding.Finding{ID: Drift.ID, Severity: finding.Note, Subject: change.entry().Name, Message: change.describe()}
		file, needle := change.place(p)
		if file != nil {
			f.Location = file.Whole()
		}
		if change.Now != nil && change.Now.Span != nil {
			f.Location = file.Locate(*change.Now.Span)
		}
		switch {
		case change.isUnreadable():
			f.Severity, f.Fix = finding.Error, "Correct the file first."
		case change.Loosens:
			f.Severity, f.Fix = finding.Error, "If it is meant, accept it with `"+accept+"`."
			if lookups++; lookups <= maxHistoryLookups && file != nil {
				f.Fix = history(ctx, p, file, needle) + f.Fix
			}
		default:
			f.Fix = "This loosens nothing. Record it with `" + accept + "`."
		}
		findings = append(findings, f)
	}
	return findings
}

func (c Change) isUnreadable() bool { return c.Now != nil && c.Now.Kind == inventory.Unreadable }

func (c Change) entry() Entry {
	if c.Now != nil {
		return entryOf(*c.Now)
	}
	return *c.Was
}

func (c Change) describe() string {
	entry := c.entry()
	what := entry.Kind + " " + entry.Name
	switch {
	case c.isUnreadable():
		return "this file cannot be compared with the lock"
	case c.Was == nil:
		return "new since the lock: " + strings.TrimSpace(what+" "+c.Now.Shown)
	case c.Now == nil:
		return "gone since the lock: " + strings.TrimSpace(what+" "+c.Was.shown())
	case entry.Kind == inventory.Env || entry.Kind == inventory.Script:
		return "changed since the lock: " + what
	}
	return "changed since the lock: " + what + " from " + c.Was.shown() + " to " + entry.shown()
}

func (e Entry) shown() string {
	if e.Kind == inventory.Env {
		return ""
	}
	return e.identity().value
}

// place returns the file that changed, and the text whose coming or going made the change, if one did.
func (c Change) place(p *project.Project) (file *source.File, needle string) {
	switch {
	case c.Now != nil && c.Now.Span != nil:
		return c.Now.File, c.Now.File.Text[c.Now.Span.Start:c.Now.Span.End]
	case c.Now != nil:
		return c.Now.File, ""
	case c.Was.Kind == inventory.Script || strings.Contains(c.Was.Name, ".md: ") || c.Was.Kind == inventory.MCPServer:
		return nil, ""
	}
	name := map[settings.Scope]string{settings.Project: ".claude/settings.json", settings.Local: ".claude/settings.local.json"}[c.Was.Scope]
	file = &source.File{Name: source.Name(p.Root, filepath.Join(p.Dir, name))}
	if name == "" {
		file.Name = filepath.Join(p.UserDir, "settings.json")
	}
	if i := slices.IndexFunc(p.Files, func(f *settings.File) bool { return f.Name == file.Name }); i >= 0 {
		file = p.Files[i].File
	}
	needle = c.Was.Name[strings.LastIndexByte(c.Was.Name, '.')+1:]
	if value, _ := jsontree.Parse(source.Inline("", string(c.Was.Value))); value.Get("command") != nil {
		needle = value.Get("command").Str()
	} else if value == nil {
		needle = c.Was.Name
	}
	return file, jsontree.Quote(needle)
}

func history(ctx context.Context, p *project.Project, file *source.File, needle string) string {
	if filepath.IsAbs(file.Name) {
		return ""
	}
	var text string
	if now := source.Read(p.Root, filepath.Join(p.Root, file.Name)); now != nil {
		text = string(now.Raw)
	}
	commit, err := p.Git.Introduced(ctx, file.Name, text, needle)
	switch {
	case errors.Is(err, git.ErrUncommitted):
		return "The change is not committed. "
	case commit != "":
		return "It came with commit " + commit + ". "
	}
	return ""
}
