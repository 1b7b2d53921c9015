package render

import (
	"cmp"
	"fmt"
	"strings"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// verdict is a workspace's closing line, if its command has one. Only a proof earns "PREFLIGHT OK".
func verdict(report preflight.Report, w *preflight.Workspace) string {
	name := "PREFLIGHT"
	if report.Command == preflight.CommandAudit {
		name = "AUDIT"
	}
	switch {
	case w.OK && (w.Verified || report.Command == preflight.CommandAudit):
		return name + " OK: " + w.Dir
	case w.OK:
		return ""
	}
	cause := cmp.Or(w.Error, report.Error)
	if n := len(w.IgnoredLines); cause == "" && n > 0 {
		cause = "settings were ignored at startup (" + plural(n, "Ignoring line") + ")"
	} else if w.Error == "" && w.Rules != nil {
		cause = cmp.Or(countFindings(w.Findings), cause)
	}
	return name + " FAILED: " + w.Dir + ": " + cmp.Or(cause, countFindings(w.Findings))
}

func countFindings(findings []finding.Finding) string {
	counts := map[string]int{}
	for _, f := range findings {
		if f.Waived {
			counts["waived finding"]++
		} else {
			counts[string(f.Severity)]++
		}
	}
	var parts []string
	for _, noun := range []string{"error", "warning", "note", "waived finding"} {
		if counts[noun] > 0 {
			parts = append(parts, plural(counts[noun], noun))
		}
	}
	return strings.Join(parts, ", ")
}

// proven says what is in effect, as in "14 allow, 2 ask, 5 deny in effect (Claude Code 2.1.358)".
func proven(w *preflight.Workspace) string {
	counts := map[string]int{}
	for _, rule := range w.Rules {
		if rule.Status == preflight.Active {
			counts[rule.List]++
		} else {
			counts[string(rule.Status)]++
		}
	}
	text := fmt.Sprintf("%d allow, %d ask, %d deny", counts["allow"], counts["ask"], counts["deny"])
	if n := counts["directory"]; n > 0 {
		text += ", " + plural(n, "extra dir")
	}
	text += " in effect"
	for _, status := range []preflight.Status{preflight.Dropped, preflight.Dead, preflight.Unverified} {
		if n := counts[string(status)]; n > 0 {
			text += fmt.Sprintf(", %d %s", n, status)
		}
	}
	return text + " (Claude Code " + cmp.Or(w.ClaudeVersion, "of unknown version") + ")"
}

func place(at finding.Location) string {
	if at.Line == 0 {
		return at.File
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}
