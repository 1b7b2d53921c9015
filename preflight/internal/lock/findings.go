package lock

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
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

// Findings says how the items differ from the lock. Accept is the command that records them.
func (l Lock) Findings(
	ctx context.Context, p *project.Project, items []inventory.Item, accept string,
) []finding.Finding {
	changes := l.compare(p, items)
	// With a file unread, what seems to be gone may only be out of sight.
	if slices.ContainsFunc(changes, change.isUnreadable) {
		changes = slices.DeleteFunc(changes, func(c change) bool { return c.now == nil })
	}
	var findings []finding.Finding
	if len(changes) > maxListed {
		findings = append(findings, unlisted(changes[maxListed:], accept))
		changes = changes[:maxListed]
	}
	lookups := 0
	for _, c := range changes {
		file, needle := c.place(p)
		f := finding.Finding{ID: Drift.ID, Severity: finding.Error, Subject: c.entry().Name, Message: c.describe()}
		if c.now != nil {
			f.Location = c.now.Locate()
		} else if file != nil {
			f.Location = finding.Location{File: file.Name}
		}
		switch {
		case c.isUnreadable():
			f.Cure = "Correct the file first."
		case c.tightens:
			f.Severity, f.Why, f.Cure = finding.Note, "This loosens nothing.", "Record it with `"+accept+"`."
		default:
			f.Cure = "If it is meant, accept it with `" + accept + "`."
			lookups++
			if lookups <= maxHistoryLookups && file != nil {
				f.Cure = history(ctx, p, file, needle) + f.Cure
			}
			if l.Version == 1 && c.was == nil {
				f.Why = "The lock has format 1, which records less, so it may not be new."
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// unlisted is the one finding that stands for all the changes past the limit.
func unlisted(changes []change, accept string) finding.Finding {
	f := finding.Finding{
		ID: Drift.ID, Severity: finding.Note, Cure: "Review all, then run `" + accept + "`.",
		Message: fmt.Sprintf("%d more changes since the lock are not listed", len(changes)),
	}
	if slices.ContainsFunc(changes, func(c change) bool { return !c.tightens }) {
		f.Severity = finding.Error
	}
	return f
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

func (c change) isUnreadable() bool { return c.now != nil && c.now.Kind == inventory.Unreadable }

func (c change) entry() Entry {
	if c.now == nil {
		return *c.was
	}
	return stored(*c.now)
}

func (c change) describe() string {
	entry := c.entry()
	what := entry.Kind + " " + entry.Name
	switch {
	case c.isUnreadable() && c.now.File.Err != nil:
		return "this file cannot be compared with the lock: " + c.now.File.Err.Error()
	case c.isUnreadable():
		return "this file cannot be compared with the lock"
	case c.was == nil:
		return strings.TrimSpace("new since the lock: " + what + " " + entry.shown())
	case c.now == nil:
		return strings.TrimSpace("gone since the lock: " + what + " " + entry.shown())
	case entry.shown() == "", c.was.shown() == "", entry.shown() == c.was.shown():
		return "changed since the lock: " + what
	}
	return "changed since the lock: " + what + " from " + c.was.shown() + " to " + entry.shown()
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
