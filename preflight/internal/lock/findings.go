package lock

import (
	"context"
	"errors"
	"fmt"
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

var (
	// Drift is the kind of the findings about changes.
	Drift = finding.Kind{
		ID:  "grant-drift",
		Doc: "Something that configures claude has changed since the lock was written",
	}
	// Unresolved is the kind of the findings about what a lock cannot hold.
	Unresolved = finding.Kind{ID: "unlocked-code", Doc: "A command runs code that the lock cannot find"}
)

const (
	// Each lookup can walk the whole history.
	maxHistoryLookups = 10
	maxListed         = 1000
	maxShownValue     = 400
)

// Findings describes the changes. Accept is the command that records them.
func (l Lock) Findings(ctx context.Context, p *project.Project, changes []Change, accept string) []finding.Finding {
	// With a file unread, what seems to be gone may only be out of sight.
	if slices.ContainsFunc(changes, Change.isUnreadable) {
		changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Now == nil })
	}
	var findings []finding.Finding
	if len(changes) > maxListed {
		isError := func(c Change) bool { return !c.Tightens }
		rest := finding.Finding{ID: Drift.ID, Severity: finding.Note, Cure: "Review all, then run `" + accept + "`."}
		rest.Message = fmt.Sprintf("%d more changes since the lock are not listed", len(changes)-maxListed)
		if slices.ContainsFunc(changes[maxListed:], isError) {
			rest.Severity = finding.Error
		}
		findings, changes = append(findings, rest), changes[:maxListed]
	}
	lookups := 0
	for _, change := range changes {
		file, needle := change.place(p)
		f := finding.Finding{ID: Drift.ID, Severity: finding.Error, Subject: change.entry().Name, Message: change.describe()}
		if change.Now != nil {
			f.Location = change.Now.Locate()
		} else if file != nil {
			f.Location = finding.Location{File: file.Name}
		}
		switch {
		case change.isUnreadable():
			f.Cure = "Correct the file first."
		case change.Tightens:
			f.Severity, f.Why, f.Cure = finding.Note, "This loosens nothing.", "Record it with `"+accept+"`."
		default:
			f.Cure = "If it is meant, accept it with `" + accept + "`."
			lookups++
			if lookups <= maxHistoryLookups && file != nil {
				f.Cure = history(ctx, p, file, needle) + f.Cure
			}
			if l.Version == 1 && change.Was == nil {
				f.Why = "The lock has format 1, which records less, so it may not be new."
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// Doubts says which commands run code that is not in the lock.
func Doubts(doubts []inventory.Doubt) []finding.Finding {
	var findings []finding.Finding
	for _, doubt := range doubts {
		findings = append(findings, finding.Finding{
			ID: Unresolved.ID, Severity: finding.Note, Location: doubt.Item.Locate(), Subject: doubt.Item.Name,
			Message: "the lock has this command, but not all of its code: " + doubt.Reason,
			Cure:    "To lock the code, put it in a script in the repository, and name that in the command.",
		})
	}
	return findings
}

func (c Change) isUnreadable() bool { return c.Now != nil && c.Now.Kind == inventory.Unreadable }

func (c Change) entry() Entry {
	switch {
	case c.Now == nil:
		return *c.Was
	case c.Now.IsPrivate():
		return sealed(*c.Now)
	}
	return entryOf(*c.Now)
}

func (c Change) describe() string {
	entry := c.entry()
	what := entry.Kind + " " + entry.Name
	switch {
	case c.isUnreadable() && c.Now.File.Err != nil:
		return "this file cannot be compared with the lock: " + c.Now.File.Err.Error()
	case c.isUnreadable():
		return "this file cannot be compared with the lock"
	case c.Was == nil:
		return strings.TrimSpace("new since the lock: " + what + " " + entry.shown())
	case c.Now == nil:
		return strings.TrimSpace("gone since the lock: " + what + " " + entry.shown())
	case entry.shown() == "", c.Was.shown() == "", entry.shown() == c.Was.shown():
		return "changed since the lock: " + what
	}
	return "changed since the lock: " + what + " from " + c.Was.shown() + " to " + entry.shown()
}

// shown masks the value again, since format 1 stored some credentials in the clear.
func (e Entry) shown() string {
	node := e.node()
	if node == nil || e.Kind == inventory.Env || isFile(e.Kind) {
		return ""
	}
	text := node.Masked()
	if len(text) > maxShownValue {
		return strings.ToValidUTF8(text[:maxShownValue], "") + "…"
	}
	return text
}

// place returns the file that changed, and the text whose coming or going made the change, if one did.
func (c Change) place(p *project.Project) (file *source.File, needle string) {
	if c.Now != nil && c.Now.Span != nil && !c.Now.File.IsLinkedOut() {
		return c.Now.File, c.Now.File.Text[c.Now.Span.Start:c.Now.Span.End]
	}
	if c.Now != nil {
		return c.Now.ShownFile(), ""
	}
	was := c.Was
	markdown, _, isFrontmatter := strings.Cut(was.Name, ".md: ")
	switch {
	case isFile(was.Kind), was.Kind == inventory.Plugin, was.Kind == Linked:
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

func history(ctx context.Context, p *project.Project, file *source.File, needle string) string {
	if !filepath.IsLocal(file.Name) {
		return ""
	}
	now := source.Read(p.Root, filepath.Join(p.Root, file.Name))
	if now == nil {
		now = source.Inline(file.Name, "")
	}
	if now.Err != nil || now.Path != source.Physical(now.Path) && now.Path != "" {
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
