package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// liveRules are what loads, as far as we know, and has no defect.
type liveRules struct {
	restrictions, grants *rule.Index[*settings.Entry]
	hooks                map[string]bool
}

func (p *Pass) indexLiveRules() {
	p.liveRules = liveRules{rule.NewIndex[*settings.Entry](), rule.NewIndex[*settings.Entry](), map[string]bool{}}
	for _, account := range p.loaded() {
		for _, hook := range account.Hooks {
			p.hooks[hook.Key()] = true
		}
		for _, row := range account.Rows {
			switch {
			case !p.isLive(row):
			case row.Restricts:
				p.restrictions.Add(row.Placed, row.Entry)
			case row.List == settings.Allow:
				p.grants.Add(row.Placed, row.Entry)
			}
		}
	}
}

func (p *Pass) isLive(row *ledger.Row) bool {
	d := p.defects[row.Entry]
	return !row.Fate.Lost() && (d == nil || d.doubtful)
}

// restrictedBy returns a live deny or ask rule, other than e, that stops all that e names.
func (p *Pass) restrictedBy(e *settings.Entry) *settings.Entry {
	covering := p.restrictions.Covering(e.Placed)
	if e.Tool == "Edit" && e.IsPath() {
		// What may not be read may not be written either.
		covering = append(covering, p.restrictions.Covering(respell(e, rule.Format("Read", e.RawSpec)).Placed)...)
	}
	if e.Tool == "Read" && e.IsPath() {
		covering = append(covering, p.restrictions.Covering(respell(e, "Read").Placed)...)
	}
	return other(covering, e)
}

func other(entries []*settings.Entry, e *settings.Entry) *settings.Entry {
	if i := slices.IndexFunc(entries, func(found *settings.Entry) bool { return found != e }); i >= 0 {
		return entries[i]
	}
	return nil
}

// twin returns a live rule that does the job of a defective one.
func (p *Pass) twin(e *settings.Entry, d *defect) (twin *settings.Entry) {
	covering := func(text string) *settings.Entry {
		if e.Restricts {
			return other([]*settings.Entry{p.restrictedBy(respell(e, text))}, e)
		}
		return other(p.grants.Covering(respell(e, text).Placed), e)
	}
	for _, text := range d.replacements {
		if twin = covering(text); twin == nil {
			break
		}
	}
	if twin == nil && e.Restricts {
		twin = covering(e.Tool)
	}
	// To stop one command of a pipeline is to stop the pipeline.
	if e.Restricts && e.Tool == "Bash" {
		for command := range strings.FieldsFuncSeq(e.RawSpec, func(c rune) bool { return strings.ContainsRune("|&;", c) }) {
			if twin == nil {
				twin = covering(rule.Format("Bash", strings.TrimSpace(command)))
			}
		}
	}
	return twin
}

// loses reports whether contents that do not load hold a restriction that nothing live covers.
func (p *Pass) loses(contents settings.Contents) bool {
	return contents.Sandbox && p.sandbox() == nil ||
		slices.ContainsFunc(contents.Hooks, func(h settings.Hook) bool { return h.IsGuard() && !p.hooks[h.Key()] }) ||
		slices.ContainsFunc(contents.Entries, func(e *settings.Entry) bool { return e.Restricts && p.restrictedBy(e) == nil })
}

// sandbox returns the file that switches the sandbox on, or nil.
func (p *Pass) sandbox() *settings.File {
	if file, _ := p.Strongest("sandbox.enabled", p.Loads); file != nil && file.Sandbox {
		return file
	}
	return nil
}
