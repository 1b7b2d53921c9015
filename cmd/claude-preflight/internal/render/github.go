package render

import (
	"bufio"
	"path/filepath"
	"strconv"
	"strings"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

// GitHub keeps no more than this for one job.
const maxAnnotations = 50

// GitHub writes the text report, and then an annotation for each finding.
func GitHub(out *bufio.Writer, report preflight.Report, style Style) {
	Text(out, report, style)
	if style.Quiet && report.OK {
		return
	}
	if report.Error != "" {
		_, _ = out.WriteString(workflowCommand("error", escape(report.Error), property{"title", "claude-preflight"}))
	}
	for _, w := range report.Workspaces {
		for _, f := range w.Findings[:min(len(w.Findings), maxAnnotations)] {
			_, _ = out.WriteString(annotation(w, f, style.Checkout))
		}
	}
}

func annotation(w *preflight.Workspace, f finding.Finding, checkout string) string {
	level, title, message := string(f.Severity), f.ID, escape(f.Message)+"\n"+escape(f.Fix)
	if f.Waived {
		title += " (waived)"
	}
	if f.Waived || f.Severity == finding.Note {
		level = "notice"
	}
	if f.File == "" || filepath.IsAbs(f.File) {
		return workflowCommand(level, strings.TrimPrefix(escape(place(f.Location))+": ", ": ")+message, property{"title", title})
	}
	file := f.File
	if checkout, err := filepath.EvalSymlinks(checkout); err == nil {
		if inside, err := filepath.Rel(checkout, filepath.Join(w.Root, file)); err == nil && filepath.IsLocal(inside) {
			file = inside
		}
	}
	number := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	return workflowCommand(level, message,
		property{"file", escape(file)}, property{"line", number(f.Line)}, property{"col", number(f.Column)}, property{"title", title})
}

// GitHubOutputs returns the step's outputs. With several workspaces, key has a line for each.
func GitHubOutputs(report preflight.Report, reportPath string) string {
	var ignored int
	var keys []string
	var path, version string
	for _, w := range report.Workspaces {
		ignored, keys = ignored+len(w.IgnoredLines), append(keys, w.Key)
		path, version = w.ClaudePath, w.ClaudeVersion
	}
	result := map[preflight.ExitCode]string{
		preflight.ExitOK: "ok", preflight.ExitFindings: "failed", preflight.ExitConfig: "config-error",
		preflight.ExitUnverified: "unverified", preflight.ExitRefused: "refused", preflight.ExitUsage: "usage",
	}[report.ExitCode]
	return stepOutputs(
		property{"result", result}, property{"ignored-count", strconv.Itoa(ignored)}, property{"key", strings.Join(keys, "\n")},
		property{"claude-path", path}, property{"claude-version", version}, property{"report", reportPath})
}
