package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

const maxRepairSteps = 4

// defect is why a rule does not match what it is meant to.
type defect struct {
	id string
	// why starts with a sentence that is the same for every rule with this mistake.
	why string
	// replacements are rules that would do what was meant.
	replacements []string
	// doubtful is for a rule that may match after all.
	doubtful bool
}

func dead(why string, replacements ...string) *defect {
	return &defect{why: why, replacements: replacements}
}

func doubt(why string, replacements ...string) *defect {
	return &defect{why: why, replacements: replacements, doubtful: true}
}

func (p *Pass) judgeRules() {
	p.defects = map[*settings.Entry]*defect{}
	for _, row := range p.rows() {
		if row.List == settings.Directory {
			continue
		}
		if d := p.judge(row.Entry); d != nil {
			d.replacements = p.repair(row.Entry, d.replacements, maxRepairSteps)
			p.defects[row.Entry] = d
		}
	}
}

func (p *Pass) judge(e *settings.Entry) *defect {
	for _, check := range p.judges {
		if d := check.Judge(p, e); d != nil {
			d.id = check.ID
			return d
		}
	}
	return nil
}

// repair returns the replacements with their own defects mended, or none if one cannot be.
func (p *Pass) repair(e *settings.Entry, replacements []string, steps int) (sound []string) {
	for _, text := range replacements {
		mended := []string{text}
		if d := p.judge(respell(e, text)); d != nil && !d.doubtful {
			if mended = nil; steps > 0 {
				mended = p.repair(e, d.replacements, steps-1)
			}
		}
		if len(mended) == 0 {
			return nil
		}
		sound = append(sound, mended...)
	}
	return sound
}

func respell(e *settings.Entry, text string) *settings.Entry {
	respelt := *e
	respelt.Rule, respelt.Node = rule.Parse(text), &jsontree.Node{Kind: jsontree.String, Text: text}
	return &respelt
}

func (p *Pass) reportDefects() {
	for _, row := range p.rows() {
		if d := p.defects[row.Entry]; d != nil && d.id == p.current {
			verb := map[settings.List]string{settings.Allow: "grants", settings.Ask: "asks about", settings.Deny: "blocks"}[row.List]
			message := "this " + string(row.List) + " rule " + verb + " nothing"
			if d.doubtful {
				message = "this " + string(row.List) + " rule may not match what it is meant to"
			} else {
				p.markDead(row.Entry, d.why)
			}
			p.reportRule(row, d, message)
		}
	}
}

// reportRule reports a defective rule: as an error if it is a restriction that nothing else covers.
func (p *Pass) reportRule(row *ledger.Row, d *defect, message string) {
	f := finding.Finding{Location: row.Locate(), Subject: row.Text, Message: message, Fix: d.why}
	twin := p.twin(row.Entry, d)
	f.Severity = errorIf(row.Restricts && twin == nil && !d.doubtful)
	switch {
	case twin != nil:
		f.Fix += " Remove it: " + jsontree.Quote(twin.Text) + " at " + twin.Where() + " covers it."
	case len(d.replacements) > 0:
		quoted := make([]string, len(d.replacements))
		for i, text := range d.replacements {
			quoted[i] = jsontree.Quote(text)
		}
		f.Replacement = strings.Join(quoted, ", ")
		f.Fix += " Use " + f.Replacement + "."
		// A "!" pattern takes paths out of the other rules, so making one work would widen access.
		if row.Restricts && !d.doubtful && !slices.ContainsFunc(d.replacements, func(text string) bool { return rule.Parse(text).IsNegation() }) {
			p.Repairs[row.Entry] = f.Replacement
		}
	}
	p.report(row.Node, f)
}
