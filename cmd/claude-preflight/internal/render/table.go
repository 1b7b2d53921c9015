package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight"
)

const pageWidth = 80

// inPolicyOrder returns the rules in the order in which claude tries them.
func inPolicyOrder(rules []preflight.Rule) []preflight.Rule {
	rank := map[string]int{"ask": 1, "allow": 2, "directory": 3}
	return slices.SortedStableFunc(slices.Values(rules), func(a, b preflight.Rule) int { return cmp.Compare(rank[a.List], rank[b.List]) })
}

// table prints the merged policy. Files go by short labels, so that the rules have room.
func (p printer) table(w *preflight.Workspace) {
	p.wrapped("", "Trust key "+w.Key+": "+map[bool]string{true: "trusted", false: "not trusted"}[w.Trust == preflight.TrustAlready])
	p.linef("")
	if len(w.Rules) == 0 {
		p.linef("No settings file declares a rule.")
		p.linef("")
		return
	}
	labels, inScope := map[string]string{}, map[string]int{}
	var files []string
	for _, rule := range w.Rules {
		if labels[rule.File] == "" {
			labels[rule.File], files = rule.Scope, append(files, rule.File)
			if inScope[rule.Scope]++; inScope[rule.Scope] > 1 {
				labels[rule.File] += fmt.Sprint(inScope[rule.Scope])
			}
		}
	}
	const row = "%-9s  %-10s  %-13s  "
	p.line(cyan, fmt.Sprintf(row+"RULE", "LIST", "STATUS", "FILE:LINE"))
	for _, rule := range inPolicyOrder(w.Rules) {
		lead := fmt.Sprintf(row, rule.List, rule.Status, fmt.Sprintf("%s:%d", labels[rule.File], rule.Line))
		p.wrapped(lead, rule.Rule)
		if rule.Reason != "" {
			p.wrapped(strings.Repeat(" ", len(lead)), "↳ "+rule.Reason)
		}
	}
	p.linef("")
	for _, file := range files {
		p.wrapped(fmt.Sprintf("%-9s  ", labels[file]), file)
	}
	p.linef("")
}

func (p printer) brings(w *preflight.Workspace) {
	for _, needsTrust := range []bool{true, false} {
		p.line(cyan, map[bool]string{true: "Trust switches on:", false: "claude -p uses even without trust:"}[needsTrust])
		grants := slices.DeleteFunc(slices.Clone(w.Brings), func(g preflight.Grant) bool { return g.NeedsTrust != needsTrust })
		for _, grant := range grants {
			p.wrapped(fmt.Sprintf("  %-11s  ", grant.Kind), strings.TrimSpace(grant.Name+" "+grant.Value))
		}
		if len(grants) == 0 {
			p.linef("  nothing")
		}
		p.linef("")
	}
}

// wrapped prints all of text to the right of lead, breaking at a space where it can.
func (p printer) wrapped(lead, text string) {
	for text = escape(text); ; lead = strings.Repeat(" ", len(lead)) {
		room, end := pageWidth-len(lead), len(text)
		for i, c := range text {
			if room -= runeColumns(c); room < 0 {
				if end = i; strings.LastIndexByte(text[:i], ' ') > i/2 {
					end = strings.LastIndexByte(text[:i], ' ') + 1
				}
				break
			}
		}
		p.line(plain, lead+strings.TrimSuffix(text[:end], " "))
		if text = text[end:]; text == "" {
			return
		}
	}
}
