package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

// GitHub drops a summary of more than 1 MiB.
const (
	maxSummary = 900 << 10
	maxCell    = 1000
)

// Summary returns the report as Markdown, for a step summary.
func Summary(report preflight.Report) string {
	var md markdown
	outcome := "failed"
	if report.OK {
		outcome = "passed"
	}
	md.text("### claude-preflight: " + outcome + "\n\n" + code(report.Error) + "\n\n")
	if len(report.Workspaces) > 1 {
		line, _ := tally(report)
		md.paragraph(line)
	}
	for _, w := range report.Workspaces {
		md.workspace(report, w)
	}
	if md.rowsLeftOut > 0 {
		fmt.Fprintf(&md, "\n%d more rows are in the JSON report.\n", md.rowsLeftOut)
	}
	return md.String()
}

// markdown stops growing at the size that GitHub takes.
type markdown struct {
	strings.Builder
	rowsLeftOut int
}

func (md *markdown) workspace(report preflight.Report, w *preflight.Workspace) {
	md.paragraph(cmp.Or(verdict(report, w), w.Dir+": "+string(w.Trust)))
	if w.Verified {
		md.paragraph(proven(w))
	}
	for _, s := range w.Sessions {
		md.paragraph(sessionLine(s))
	}
	md.table(len(w.Findings), "Severity", "Finding", "Where", "Problem", "Cure")
	for _, f := range w.Findings {
		md.row(severityLabel(f), f.ID, place(f.Location), f.Message, f.Fix)
	}
	md.tests(w.Tests)
	md.table(len(w.Denials), "Refused call", "Cause", "Times", "Rule that would allow it")
	for _, denial := range w.Denials {
		rules := cmp.Or(denial.Suggestion, strings.Join(denial.Rules, ", "))
		md.row(denial.Call, denial.Cause, strconv.Itoa(denial.Count), rules)
	}
	md.table(len(w.Rules), "Rule", "List", "Where", "Status", "Reason")
	for _, rule := range inPolicyOrder(w.Rules) {
		where := place(finding.Location{File: rule.File, Line: rule.Line})
		md.row(rule.Rule, rule.List, where, string(rule.Status), rule.Reason)
	}
}

func (md *markdown) text(text string) {
	if md.Len() <= maxSummary {
		md.WriteString(text)
	}
}

func (md *markdown) paragraph(text string) { md.text("\n" + code(text) + "\n") }

// table starts a table, if there are rows for it.
func (md *markdown) table(rows int, headings ...string) {
	if rows > 0 {
		md.text("\n| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|\n")
	}
}

func (md *markdown) row(cells ...string) {
	if md.Len() > maxSummary {
		md.rowsLeftOut++
		return
	}
	for _, cell := range cells {
		md.WriteString("| " + code(cell) + " ")
	}
	md.WriteString("|\n")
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
