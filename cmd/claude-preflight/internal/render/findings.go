package render

import (
	"fmt"
	"strings"

	"claude-preflight/preflight/finding"
)

const maxRepeatsShown = 10

// findings prints the first of each mistake in full, and its repeats a line each.
func (p printer) findings(findings []finding.Finding) {
	type mistake struct {
		id, message, why string
		severity         finding.Severity
		waived           bool
	}
	var order []mistake
	groups := map[mistake][]finding.Finding{}
	for _, f := range findings {
		why, _, _ := strings.Cut(f.Fix, ". ")
		key := mistake{f.ID, f.Message, why, f.Severity, f.Waived}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], f)
	}
	for _, key := range order {
		group := groups[key]
		if p.Verbose || len(group) < 3 {
			for _, f := range group {
				p.finding(f)
			}
			continue
		}
		p.finding(group[0])
		p.linef("  The same goes for %d more:", len(group)-1)
		for _, f := range group[1:min(len(group), maxRepeatsShown+1)] {
			_, cure, _ := strings.Cut(f.Fix, ". ")
			p.linef("    %s: %s  %s", place(f.Location), f.Subject, cure)
		}
		if hidden := len(group) - 1 - maxRepeatsShown; hidden > 0 {
			p.linef("    and %d others, which --verbose lists", hidden)
		}
	}
}

func (p printer) finding(f finding.Finding) {
	colour := map[finding.Severity]string{finding.Error: red, finding.Warning: yellow, finding.Note: cyan}[f.Severity]
	heading := string(f.Severity)
	if f.Waived {
		colour, heading = plain, heading+" (waived)"
	}
	if f.File != "" {
		heading = place(f.Location) + ": " + heading
	}
	p.line(colour, heading+": "+f.Message+" ["+f.ID+"]")

	if f.Excerpt != (finding.Excerpt{}) {
		untab := strings.NewReplacer("\t", "    ").Replace
		before, marked := escape(untab(f.Excerpt.Before)), escape(untab(f.Excerpt.Text))
		gutter := fmt.Sprintf("%5d", f.Line)
		p.line(plain, gutter+" | "+before+marked+untab(f.Excerpt.After))
		p.line(colour, strings.Repeat(" ", len(gutter))+" | "+strings.Repeat(" ", columns(before))+strings.Repeat("^", max(columns(marked), 1)))
	} else if f.Line > 0 && !strings.Contains(f.Message+f.Fix, f.Subject) && f.Subject != f.File {
		p.linef("  About %s", f.Subject)
	}
	if f.Fix != "" {
		p.line(plain, "  "+f.Fix)
	}
}
