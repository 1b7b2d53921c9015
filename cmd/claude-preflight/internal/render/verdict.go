package render

import (
	"cmp"
	"fmt"
	"slices"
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
	name := verdictName(report.Command)
	switch {
	case !w.OK:
		return name + " FAILED: " + w.Dir + ": " + cause(report, w)
	case w.Verified || report.Command == preflight.CommandAudit || report.Command == preflight.CommandDebrief:
		return name + " OK: " + w.Dir
	}
	return ""
}

func verdictName(command preflight.Command) string {
	if command == preflight.CommandAudit || command == preflight.CommandDebrief {
		return strings.ToUpper(string(command))
	}
	return "PREFLIGHT"
}

// cause says why a workspace failed. The report's error can be another workspace's, so its own reasons come first.
func cause(report preflight.Report, w *preflight.Workspace) string {
	hasError := slices.ContainsFunc(w.Findings, func(f finding.Finding) bool { return f.Fails(false) })
	wasJudged := w.Verified || w.Rules != nil || w.Sessions != nil || report.Command == preflight.CommandAudit
	switch {
	case w.Error != "":
		return w.Error
	case len(w.IgnoredLines) > 0 && (hasError || report.Error == ""):
		return "settings were ignored at startup (" + plural(len(w.IgnoredLines), "Ignoring line") + ")"
	case wasJudged && (hasError || ranToTheEnd(report)):
		return cmp.Or(countFindings(w.Findings), report.Error)
	}
	return cmp.Or(report.Error, countFindings(w.Findings))
}

// ranToTheEnd reports whether the report's error, if it has one, is only some workspace's.
func ranToTheEnd(report preflight.Report) bool {
	return slices.ContainsFunc(report.Workspaces, func(w *preflight.Workspace) bool { return w.Error == report.Error })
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

// proven says what is in effect, as in
// "14 allow, 2 ask, 5 deny in effect (Claude Code 2.1.358), permission mode default".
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
	if counts["directory"] > 0 {
		text += ", " + plural(counts["directory"], "extra dir")
	}
	text += " in effect"
	for _, status := range []preflight.Status{preflight.Dropped, preflight.Dead, preflight.Unverified} {
		if counts[string(status)] > 0 {
			text += fmt.Sprintf(", %d %s", counts[string(status)], status)
		}
	}
	text += " (Claude Code " + cmp.Or(w.ClaudeVersion, "of unknown version") + ")"
	if w.Mode != "" {
		text += ", permission mode " + w.Mode
	}
	if w.ReachedPrompt {
		text += ", terminal session reached its prompt"
	}
	if w.Live {
		text += ", live prompt answered"
	}
	return text
}

// tally is the last line about several workspaces, so that one's pass is not taken for the whole run's.
func tally(report preflight.Report) (line string, failed []*preflight.Workspace) {
	failed = slices.DeleteFunc(slices.Clone(report.Workspaces), func(w *preflight.Workspace) bool { return w.OK })
	noun := "directories"
	if report.Command == preflight.CommandDebrief {
		noun = "inputs"
	}
	if len(failed) == 0 {
		return fmt.Sprintf("OK: all %d %s", len(report.Workspaces), noun), nil
	}
	return fmt.Sprintf("FAILED: %d of %d %s", len(failed), len(report.Workspaces), noun), failed
}
