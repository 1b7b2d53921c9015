package render

import (
	"fmt"
	"strings"

	"claude-preflight/preflight"
)

// outcome is the word that stands before a test.
func outcome(test preflight.Test) (word, colour string) {
	switch {
	case test.OK:
		return "ok", plain
	case test.Verdict == "not-run":
		return "skip", yellow
	case test.Verdict == "unknown":
		return "?", yellow
	}
	return "FAIL", red
}

// tests lists each result for the test command. The other commands list only those that no finding tells of.
func (p printer) tests(report preflight.Report, w *preflight.Workspace) {
	const maxWidth = 48
	width := 0
	for _, test := range w.Tests {
		width = min(max(width, len(test.Call)), maxWidth)
	}
	for _, test := range w.Tests {
		if report.Command != preflight.CommandTest && test.Verdict != "unknown" {
			continue
		}
		word, colour := outcome(test)
		p.line(colour, fmt.Sprintf("%-4s %-5s %-*s  %s: %s", word, test.Expect, width, test.Call, test.Verdict, test.Reason))
	}
	if w.TestsFile != "" {
		p.linef("wrote %s with %s", w.TestsFile, plural(len(w.Tests), "test"))
	}
}

// countTests is as in "5 tests: 3 passed, 1 failed, 1 not run". It is empty if there are none.
func countTests(tests []preflight.Test) string {
	if len(tests) == 0 {
		return ""
	}
	counts := map[string]int{}
	for _, test := range tests {
		word, _ := outcome(test)
		counts[word]++
	}
	parts := []string{fmt.Sprintf("%d passed", counts["ok"])}
	for _, label := range [][2]string{{"FAIL", "failed"}, {"?", "without a verdict"}, {"skip", "not run"}} {
		if counts[label[0]] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[label[0]], label[1]))
		}
	}
	return plural(len(tests), "test") + ": " + strings.Join(parts, ", ")
}

func (md *markdown) tests(tests []preflight.Test) {
	if len(tests) == 0 {
		return
	}
	md.paragraph(countTests(tests))
	md.table(len(tests), "Result", "Expected", "Call", "Verdict", "Reason")
	for _, test := range tests {
		word, _ := outcome(test)
		md.row(word, test.Expect, test.Call, test.Verdict, test.Reason)
	}
}
