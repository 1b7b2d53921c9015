package render

import (
	"cmp"
	"fmt"
	"strings"

	"claude-preflight/preflight"
)

// GitHub drops a summary of more than 1 MiB.
const (
	maxSummary = 900 << 10
	maxCell    = 1000
)

// Summary returns the report as Markdown, for a step summary.
func Summary(report preflight.Report) string {
	var md strings.Builder
	left := 0
	row := func(cells ...string) {
		if md.Len() > maxSummary {
			left++
			return
		}
		for _, cell := range cells {
			md.WriteString("| " + code(cell) + " ")
		}
		md.WriteString("|\n")
	}
	heading := func(text string) {
		if md.Len() <= maxSummary {
			md.WriteString(text)
		}
	}

	fmt.Fprintf(&md, "### claude-preflight: %s\n\n%s\n\n", map[bool]string{true: "passed", false: "failed"}[report.OK], code(report.Error))
	for _, w := range report.Workspaces {
		heading("\n" + code(cmp.Or(verdict(report, w), w.Dir+": "+string(w.Trust))) + "\n")
		if w.Verified {
			heading("\n" + code(proven(w)) + "\n")
		}
		if len(w.Findings) > 0 {
			heading("\n| Severity | Finding | Where | Problem | Cure |\n|---|---|---|---|---|\n")
		}
		for _, f := range w.Findings {
			row(string(f.Severity)+map[bool]string{true: " (waived)"}[f.Waived], f.ID, place(f.Location), f.Message, f.Fix)
		}
		if len(w.Rules) > 0 {
			heading("\n| Rule | List | Where | Status | Reason |\n|---|---|---|---|---|\n")
		}
		for _, rule := range inPolicyOrder(w.Rules) {
			row(rule.Rule, rule.List, fmt.Sprintf("%s:%d", rule.File, rule.Line), string(rule.Status), rule.Reason)
		}
	}
	if left > 0 {
		fmt.Fprintf(&md, "\n%d more rows are in the JSON report.\n", left)
	}
	return md.String()
}

// code shows text literally. Inside a code element, with its punctuation as entities,
// nothing can make a link, a mention, a tag or a new cell.
func code(text string) string {
	if text == "" {
		return ""
	}
	if len(text) > maxCell {
		text = strings.ToValidUTF8(text[:maxCell], "") + "…"
	}
	var html strings.Builder
	for _, c := range escape(text) {
		if strings.ContainsRune("\\`*_[]<>&|~$!@:", c) {
			fmt.Fprintf(&html, "&#%d;", c)
		} else {
			html.WriteRune(c)
		}
	}
	return "<code>" + html.String() + "</code>"
}
