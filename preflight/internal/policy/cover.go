package policy

import (
	"path/filepath"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// Cover is a live rule that does the job of one that is dead or lost.
type Cover struct {
	// By is nil if there is none.
	By *settings.Entry
	// MakesRedundant is true if it does so wherever the other would have, which can then be removed.
	MakesRedundant bool
}

// Cover returns what covers for an entry, or for all the rules that it was meant to be.
func (p *Policy) Cover(e *settings.Entry) Cover {
	defect := p.defects[e]
	var cover Cover
	if defect != nil {
		cover = p.coverAll(e, defect.Replacements)
	}
	if cover.By != nil || !e.Restricts {
		return cover
	}
	wider := []string{e.Tool}
	if e.Tool == "Bash" {
		// To stop one command of a pipeline is to stop the pipeline.
		wider = append(wider, partsOf(e)...)
	}
	for _, text := range wider {
		cover = p.coverOne(e, text)
		if cover.By != nil {
			break
		}
	}
	return cover
}

func (p *Policy) coverAll(e *settings.Entry, texts []string) Cover {
	all := Cover{MakesRedundant: len(texts) > 0}
	for _, text := range texts {
		cover := p.coverOne(e, text)
		if cover.By == nil {
			return Cover{}
		}
		all = Cover{cover.By, all.MakesRedundant && cover.MakesRedundant}
	}
	return all
}

// coverOne finds cover for the rule text, as if it stood in the place of e.
func (p *Policy) coverOne(e *settings.Entry, text string) Cover {
	meant := rewritten(e, text)
	var best Cover
	for _, by := range p.covering(meant) {
		if by == e || e.List == settings.Deny && by.List == settings.Ask || !p.standsInFor(by.File, e.File) {
			continue
		}
		best = Cover{By: by, MakesRedundant: by.File == e.File || p.IsCommitted(by.File) && p.IsCommitted(e.File)}
		if best.MakesRedundant {
			break
		}
	}
	if best.By == nil && meant.Restricts && meant.Tool == "Edit" && meant.IsPath() && e.Tool != "NotebookEdit" {
		return Cover{By: p.readDenyOver(meant)}
	}
	return best
}

func (p *Policy) covering(e *settings.Entry) []*settings.Entry {
	if !e.Restricts {
		return p.grants.Covering(e.Placed)
	}
	covering := p.restrictions.Covering(e.Placed)
	if e.Tool == "Read" && e.IsPath() {
		covering = append(covering, p.restrictions.Covering(rewritten(e, "Read").Placed)...)
	}
	return covering
}

// readDenyOver finds a deny rule that stops the path from being read, and so from being written.
// It makes nothing redundant, since it does not stop NotebookEdit or an older release.
func (p *Policy) readDenyOver(edit *settings.Entry) *settings.Entry {
	if p.Version.Lacks(claudecode.ReadDenyStopsWrites) {
		return nil
	}
	for _, by := range p.restrictions.Covering(rewritten(edit, rule.Format("Read", edit.RawSpec)).Placed) {
		if by.List == settings.Deny && p.standsInFor(by.File, edit.File) {
			return by
		}
	}
	return nil
}

// standsInFor reports whether what one file declares can excuse a loss in another.
// A personal file cannot excuse a committed one, since the job's next machine will not have it.
func (p *Policy) standsInFor(file, lost *settings.File) bool {
	isPersonal := file.Scope == settings.User || file.Scope == settings.Local && !p.IsCommitted(file)
	return !isPersonal || !p.IsCommitted(lost)
}

// IsCovered reports whether live rules do all that an entry would, which does not load.
func (p *Policy) IsCovered(e *settings.Entry) bool { return p.coverOne(e, e.Text).By != nil }

// LosesRestriction reports whether a part of a file, which does not load, holds a restriction that nothing covers.
func (p *Policy) LosesRestriction(file *settings.File, lost settings.Contents) bool {
	standsIn := func(other *settings.File) bool { return other != nil && p.standsInFor(other, file) }
	isLostGuard := func(h settings.Hook) bool { return h.IsGuard() && !slices.ContainsFunc(p.hooks[h.Key()], standsIn) }
	isLostRule := func(e *settings.Entry) bool { return e.Restricts && !p.IsCovered(e) }
	return lost.Sandbox && !standsIn(p.sandboxFile()) ||
		slices.ContainsFunc(lost.Hooks, isLostGuard) || slices.ContainsFunc(lost.Entries, isLostRule)
}

// LosesGrant reports whether a part of a file, which does not load, holds an allow rule that nothing covers.
func (p *Policy) LosesGrant(lost settings.Contents) bool {
	return slices.ContainsFunc(lost.Entries, func(e *settings.Entry) bool {
		return e.List == settings.Allow && e.Node.Is(jsontree.String) && !p.IsCovered(e)
	})
}

// WiderGrant returns a live allow rule in another file that allows more than all of e, or nil.
func (p *Policy) WiderGrant(e *settings.Entry) *settings.Entry {
	for _, wider := range p.grants.Covering(e.Placed) {
		if wider.File != e.File && !rule.Same(wider.Placed, e.Placed) {
			return wider
		}
	}
	return nil
}

// OpensDirectory reports whether an absolute path lies in an additional directory.
func (p *Policy) OpensDirectory(path string) bool {
	for !p.directories[path] && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return p.directories[path]
}

// sandboxFile returns the file that switches the sandbox on, or nil.
func (p *Policy) sandboxFile() *settings.File {
	for _, account := range slices.Backward(p.ledger.Accounts) {
		if account.State.Lost() || account.At("sandbox.enabled") == nil {
			continue
		}
		if account.Sandbox {
			return account.File
		}
		break
	}
	return nil
}

func (p *Policy) shadowed(row *ledger.Row) *Defect {
	if row.List != settings.Allow || row.State.Lost() {
		return nil
	}
	covering := p.restrictions.Covering(row.Placed)
	if len(covering) == 0 {
		return nil
	}
	by := covering[0]
	why := "Deny wins over allow, however specific."
	if by.List == settings.Ask {
		why = "Ask wins over allow, and unattended an ask is a denial."
	}
	// The sandbox stands in for an ask rule on the whole of Bash.
	if by.List == settings.Ask && by.Key() == "Bash" && p.sandboxFile() != nil {
		return nil
	}
	return dead(why).of(Shadowed).advise("Remove it, or narrow " + jsontree.Quote(by.Text) + " at " + by.Where() + ".")
}
