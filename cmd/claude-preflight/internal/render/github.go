package render

import (
	"bufio"
	"cmp"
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
			_, _ = out.WriteString(annotation(w, f, style))
		}
	}
}

func annotation(w *preflight.Workspace, f finding.Finding, style Style) string {
	level := string(f.Severity)
	if f.Waived || f.Severity == finding.Note {
		level = "notice"
	}
	title := property{"title", f.ID}
	if f.Waived {
		title.value += " (waived)"
	}
	if !isInRepository(f.Location) {
		return workflowCommand(level, escape(atPlace(f.Location, f.Message))+"\n"+escape(f.Fix), title)
	}
	file := property{"file", escape(style.pathOnGitHub(w, f.File))}
	return workflowCommand(level, escape(f.Message)+"\n"+escape(f.Fix),
		file, position("line", f.Line), position("col", f.Column), title)
}

// position has no value for 0, which means unknown.
func position(name string, n int) property {
	if n == 0 {
		return property{name: name}
	}
	return property{name, strconv.Itoa(n)}
}

var resultNames = map[preflight.ExitCode]string{
	preflight.ExitOK:         "ok",
	preflight.ExitFindings:   "failed",
	preflight.ExitConfig:     "config-error",
	preflight.ExitUnverified: "unverified",
	preflight.ExitRefused:    "refused",
	preflight.ExitUsage:      "usage",
}

// GitHubOutputs returns the step's outputs. With several workspaces, key has a line for each.
func GitHubOutputs(report preflight.Report, reportPath string) string {
	var ignored int
	var keys []string
	var path, version string
	for _, w := range report.Workspaces {
		ignored += len(w.IgnoredLines)
		keys = append(keys, w.Key)
		path = cmp.Or(w.ClaudePath, path)
		version = cmp.Or(w.ClaudeVersion, version)
	}
	return stepOutputs(
		property{"result", resultNames[report.ExitCode]},
		property{"ignored-count", strconv.Itoa(ignored)},
		property{"key", strings.Join(keys, "\n")},
		property{"claude-path", path},
		property{"claude-version", version},
		property{"report", reportPath})
}
