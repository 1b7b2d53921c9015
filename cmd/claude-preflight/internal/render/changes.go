package render

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"claude-preflight/preflight"
)

// changes says what was written, or in a dry run would be.
func (p printer) changes(report preflight.Report, w *preflight.Workspace) {
	say := func(done, planned string) string {
		if report.DryRun {
			return planned
		}
		return done
	}
	grants := report.Command == preflight.CommandRun || report.Command == preflight.CommandTrust
	clears := report.Command == preflight.CommandUntrust
	switch {
	case grants && w.Changed && w.Trust != preflight.TrustAlready:
		p.line(plain, say("trust added", "would add trust"))
		p.linef("  this %s %s, for whatever is checked out at %s", say("enables", "would enable"), w.Enabled, w.Key)
	case grants && w.Trust == preflight.TrustAlready:
		p.linef("already trusted")
	case clears && w.TrustRemoved:
		p.line(plain, say("trust removed", "would remove trust"))
		p.linef("  for %s", w.Key)
	case clears && w.OK:
		p.linef("already untrusted")
	case w.Lock != nil && w.Changed:
		counts := plural(w.Lock.Grants, "grant") + ", " + plural(w.Lock.Restrictions, "restriction")
		if w.Lock.Other > 0 {
			counts += ", " + plural(w.Lock.Other, "other item")
		}
		p.linef("%s %s: %s", say("wrote", "would write"), w.Lock.Path, counts)
	case w.Lock != nil:
		p.linef("%s is up to date", w.Lock.Path)
	}
	for _, dir := range w.SharedWith {
		p.linef("  the key is shared with the worktree %s", dir)
	}
	for _, value := range w.Values {
		verb := say("set", "would set")
		if value.Removed {
			verb = say("cleared", "would clear")
		}
		p.linef("%s %s in %s", verb, value.Name, value.File)
		if value.Note != "" {
			p.linef("  %s", value.Note)
		}
	}
	if w.InPlace {
		p.linef("  %s cannot be replaced, as on a single-file mount, so the write was not atomic", w.Config)
	}
	for _, fixed := range w.Fixes {
		if report.DryRun {
			p.diff(fixed.Diff)
		}
		p.linef("%s %s in %s", say("fixed", "would fix"), plural(fixed.Rules, "rule"), fixed.File)
	}
}

func (p printer) diff(diff string) {
	for line := range strings.Lines(diff) {
		colour := plain
		switch line[0] {
		case '+':
			colour = green
		case '-':
			colour = red
		}
		p.line(colour, untab(strings.TrimSuffix(line, "\n")))
	}
}

// remainingTrust keeps a failed run from being taken for one that changed nothing.
func (p printer) remainingTrust(report preflight.Report, w *preflight.Workspace) {
	if w.OK || report.DryRun || w.Trust != preflight.TrustAdded {
		return
	}
	dir, err := syntax.Quote(w.Dir, syntax.LangBash)
	if err != nil {
		dir = "DIR"
	}
	p.linef("The trust that this run wrote remains. To remove it: claude-preflight untrust %s", dir)
}
