package policy

import (
	"cmp"
	"slices"

	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// The kinds of defect, each by the id of the finding that reports it.
const (
	Unmatchable      = "unmatchable-rule"      // written so that no call matches it
	Unconsulted      = "unconsulted-path-rule" // a path rule for a tool other than Edit and Read
	Misanchored      = "misanchored-path"      // one leading slash, meant as absolute
	Protected        = "protected-path"        // an allow rule for a path that none can open
	Shadowed         = "shadowed-allow"        // an allow rule that a restriction covers
	MissingDirectory = "missing-directory"     // an additional directory that is not there
	Disowned         = "claude-warning"        // claude itself said that it does nothing
)

// Certainty says how sure a defect is.
type Certainty int

// The certainties.
const (
	// Certain is for a rule that does nothing.
	Certain Certainty = iota
	// Likely is for one that matches only what nobody would mean. It does not count, and is never an error.
	Likely
	// Possible is for one that may be meant as it is. It counts.
	Possible
)

// Defect is why an entry does not do what it is meant to.
type Defect struct {
	Kind      string
	Certainty Certainty
	// Why is a sentence that is the same for every entry with this mistake.
	Why string
	// Advice is more about this entry, or what to do if there is no replacement.
	Advice string
	// Replacements would do what was meant.
	Replacements []string
	// MaySkip is true if some release does not even load the entry, though it is not malformed.
	MaySkip bool
}

// IsDead reports whether there is a defect, and the entry does not count because of it.
func (d *Defect) IsDead() bool { return d != nil && d.Certainty != Possible }

func dead(why string, replacements ...string) *Defect {
	return &Defect{Kind: Unmatchable, Why: why, Replacements: replacements}
}

func (d *Defect) of(kind string) *Defect {
	d.Kind = kind
	return d
}

func (d *Defect) only(certainty Certainty) *Defect {
	d.Certainty = certainty
	return d
}

func (d *Defect) advise(advice string) *Defect {
	d.Advice = advice
	return d
}

func (d *Defect) skipped() *Defect {
	d.MaySkip = true
	return d
}

// ownDefect finds what is wrong with an entry whatever the other rules are.
func (p *Policy) ownDefect(row *ledger.Row) *Defect {
	if row.List == settings.Directory {
		return p.missingDirectory(row)
	}
	defect := cmp.Or(p.textDefect(row.Entry), refusedSpec(row))
	switch {
	case defect != nil:
		defect.Replacements = p.mend(row.Entry, defect.Replacements, maxMendSteps)
		return defect
	case row.UnknownTool:
		return dead("Claude knows no such tool.").of(Disowned)
	case row.Refused:
		return dead("Claude ignores it.").of(Disowned)
	}
	return nil
}

func (p *Policy) textDefect(e *settings.Entry) *Defect {
	for _, find := range []func(*settings.Entry) *Defect{
		severalInOne, unconsulted, badShape, p.badTool, namedParameter, regularExpression,
		badCommand, p.compound, strayColon, tightOperator, literalCommand,
		badPath, p.bracketedName, badDomain, p.misanchored, p.protected,
	} {
		defect := find(e)
		if defect != nil {
			return defect
		}
	}
	return nil
}

const maxMendSteps = 4

// mend returns the replacements with their own defects mended, or none if one cannot be.
func (p *Policy) mend(e *settings.Entry, replacements []string, steps int) []string {
	var sound []string
	for _, text := range replacements {
		defect := p.textDefect(rewritten(e, text))
		if defect == nil {
			sound = append(sound, text)
			continue
		}
		if steps == 0 {
			return nil
		}
		mended := p.mend(e, defect.Replacements, steps-1)
		if len(mended) == 0 {
			return nil
		}
		sound = append(sound, mended...)
	}
	return sound
}

// Repair returns the rules that audit --fix may put in the place of a dead deny or ask rule, or none.
func (p *Policy) Repair(e *settings.Entry) []string {
	defect := p.defects[e]
	if defect == nil || defect.Certainty != Certain || !e.Restricts || p.Cover(e).MakesRedundant {
		return nil
	}
	// A "!" pattern takes paths out of the other rules, so making one work would widen access.
	if slices.ContainsFunc(defect.Replacements, func(text string) bool { return rule.Parse(text).IsNegation() }) {
		return nil
	}
	return defect.Replacements
}
