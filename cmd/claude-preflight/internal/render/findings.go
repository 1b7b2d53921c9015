package render

import (
	"fmt"
	"strings"

	"claude-preflight/preflight/finding"
)

const (
	minRepeatsGrouped = 2
	maxRepeatsShown   = 10
)

// findings prints the first of each mistake in full, and its repeats and the waived findings a line each.
func (p printer) findings(findings []finding.Finding) {
	for _, group := range groupByMistake(findings) {
		if !p.Verbose && len(group) > minRepeatsGrouped {
			p.finding(*group[0])
			p.repeats(*group[0], group[1:])
			continue
		}
		for _, f := range group {
			p.finding(*f)
		}
	}
	for _, f := range findings {
		if f.Waived {
			p.line(plain, headline(f, withSubject(f)))
		}
	}
}

// groupByMistake keeps the findings' order, and leaves out the waived ones.
func groupByMistake(findings []finding.Finding) (groups [][]*finding.Finding) {
	type mistake struct {
		id, why, message string
		severity         finding.Severity
	}
	indexOf := map[mistake]int{}
	for i := range findings {
		f := &findings[i]
		if f.Waived {
			continue
		}
		key := mistake{id: f.ID, why: f.Why, severity: f.Severity}
		if f.Why == "" {
			key.message = f.Message
		}
		if _, ok := indexOf[key]; !ok {
			indexOf[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexOf[key]] = append(groups[indexOf[key]], f)
	}
	return groups
}

// repeats prints only what sets each finding apart from the first.
func (p printer) repeats(first finding.Finding, repeats []*finding.Finding) {
	p.linef("  The same goes for %d more:", len(repeats))
	shown := repeats[:min(len(repeats), maxRepeatsShown)]
	for _, f := range shown {
		text := f.Subject
		if f.Message != first.Message {
			text = withSubject(*f)
		}
		if f.Cure != first.Cure {
			text += "  " + f.Cure
		}
		p.line(plain, "    "+atPlace(f.Location, text))
	}
	if len(repeats) > len(shown) {
		p.linef("    and %s, which --verbose lists", plural(len(repeats)-len(shown), "other"))
	}
}

func (p printer) finding(f finding.Finding) {
	colour := severityColour(f.Severity)
	p.line(colour, headline(f, f.Message))
	if f.Excerpt != (finding.Excerpt{}) {
		p.excerpt(colour, f.Location)
	} else if f.Line > 0 && !strings.Contains(f.Message+f.Fix, f.Subject) && f.Subject != f.File {
		p.linef("  About %s", f.Subject)
	}
	if f.Fix != "" {
		p.line(plain, "  "+f.Fix)
	}
}

var untab = strings.NewReplacer("\t", "    ").Replace

func (p printer) excerpt(colour string, at finding.Location) {
	before := escape(untab(at.Excerpt.Before))
	marked := escape(untab(at.Excerpt.Text))
	gutter := fmt.Sprintf("%5d", at.Line)
	carets := strings.Repeat(" ", columns(before)) + strings.Repeat("^", max(columns(marked), 1))
	p.line(plain, gutter+" | "+before+marked+untab(at.Excerpt.After))
	p.line(colour, strings.Repeat(" ", len(gutter))+" | "+carets)
}

func headline(f finding.Finding, message string) string {
	return atPlace(f.Location, severityLabel(f)+": "+message+" ["+f.ID+"]")
}

// withSubject is the message for a line that has no excerpt under it.
func withSubject(f finding.Finding) string {
	if strings.Contains(f.Message, f.Subject) || f.Subject == f.File {
		return f.Message
	}
	return f.Message + ": " + f.Subject
}

func severityLabel(f finding.Finding) string {
	if f.Waived {
		return string(f.Severity) + " (waived)"
	}
	return string(f.Severity)
}

func severityColour(severity finding.Severity) string {
	switch severity {
	case finding.Error:
		return red
	case finding.Warning:
		return yellow
	}
	return cyan
}
