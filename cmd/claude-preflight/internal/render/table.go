package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

const (
	pageWidth = 80
	minRoom   = 20
)

// inPolicyOrder returns the rules in the order in which claude tries them.
func inPolicyOrder(rules []preflight.Rule) []preflight.Rule {
	order := []string{"deny", "ask", "allow", "directory"}
	return slices.SortedStableFunc(slices.Values(rules), func(a, b preflight.Rule) int {
		return cmp.Compare(slices.Index(order, a.List), slices.Index(order, b.List))
	})
}

// table prints the merged policy.
func (p printer) table(w *preflight.Workspace) {
	trust := "not trusted"
	if w.Trust == preflight.TrustAlready {
		trust = "trusted"
	}
	p.wrapped("", "Trust key "+w.Key+": "+trust)
	p.linef("")
	if len(w.Rules) == 0 {
		p.linef("No settings file declares a rule.")
		p.linef("")
		return
	}
	files, labels := labelFiles(w.Rules)
	const row = "%-9s  %-10s  %-13s  "
	p.line(cyan, fmt.Sprintf(row+"RULE", "LIST", "STATUS", "FILE:LINE"))
	for _, rule := range inPolicyOrder(w.Rules) {
		where := place(finding.Location{File: labels[rule.File], Line: rule.Line})
		lead := fmt.Sprintf(row, rule.List, rule.Status, where)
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

// labelFiles names each file by its scope, as in "managed" and "managed2", so that the rules have room.
func labelFiles(rules []preflight.Rule) (files []string, labels map[string]string) {
	labels = map[string]string{}
	inScope := map[string]int{}
	for _, rule := range rules {
		if labels[rule.File] != "" {
			continue
		}
		files = append(files, rule.File)
		inScope[rule.Scope]++
		labels[rule.File] = rule.Scope
		if inScope[rule.Scope] > 1 {
			labels[rule.File] += fmt.Sprint(inScope[rule.Scope])
		}
	}
	return files, labels
}

func (p printer) brings(w *preflight.Workspace) {
	p.grants("Trust switches on:", w.Brings, true)
	p.grants("claude -p uses even without trust:", w.Brings, false)
}

func (p printer) grants(heading string, all []preflight.Grant, needTrust bool) {
	p.line(cyan, heading)
	grants := slices.DeleteFunc(slices.Clone(all), func(g preflight.Grant) bool { return g.NeedsTrust != needTrust })
	isInTable := func(g preflight.Grant) bool { return g.Kind == "allow" || g.Kind == "directory" }
	others := slices.DeleteFunc(slices.Clone(grants), isInTable)
	if len(others) < len(grants) {
		p.linef("  %s in the table above", plural(len(grants)-len(others), "grant"))
	}
	for _, grant := range others {
		p.wrapped(fmt.Sprintf("  %-11s  ", grant.Kind), strings.TrimSpace(grant.Name+" "+grant.Value))
	}
	if len(grants) == 0 {
		p.linef("  nothing")
	}
	p.linef("")
}

// wrapped prints all of text to the right of lead.
func (p printer) wrapped(lead, text string) {
	text = escape(text)
	for {
		end := lineEnd(text, max(pageWidth-len(lead), minRoom))
		p.line(plain, lead+strings.TrimSuffix(text[:end], " "))
		text = text[end:]
		if text == "" {
			return
		}
		lead = strings.Repeat(" ", len(lead))
	}
}

// lineEnd returns how many bytes of text go on a line of this many columns. It breaks at a space where it can.
func lineEnd(text string, room int) int {
	for i, c := range text {
		room -= runeColumns(c)
		if room >= 0 {
			continue
		}
		space := strings.LastIndexByte(text[:i], ' ')
		if space > i/2 {
			return space + 1
		}
		return i
	}
	return len(text)
}
