package render

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"claude-preflight/preflight"
)

// Style is how the caller wants a report to look.
type Style struct {
	Quiet, Verbose, Colour bool
	Host                   string
	// Version is ours.
	Version string
	// Checkout is the directory that GitHub takes file names to be relative to.
	Checkout string
}

const (
	red    = "\x1b[1;31m"
	green  = "\x1b[1;32m"
	yellow = "\x1b[1;33m"
	cyan   = "\x1b[1;36m"
	plain  = ""
)

// printer escapes all that goes through it. Its writer keeps the first error.
type printer struct {
	*bufio.Writer
	Style
}

func (p printer) line(colour, text string) {
	text = escape(text)
	if p.Colour && colour != plain {
		text = colour + text + "\x1b[0m"
	}
	_, _ = p.WriteString(text)
	_ = p.WriteByte('\n')
}

func (p printer) linef(format string, args ...any) { p.line(plain, fmt.Sprintf(format, args...)) }

// IsOnlyUsage reports whether a usage error is all that the report has to tell.
func IsOnlyUsage(report preflight.Report) bool {
	if report.ExitCode != preflight.ExitUsage || report.Changed || len(report.Workspaces) > 1 {
		return false
	}
	return len(report.Workspaces) == 0 || len(report.Workspaces[0].Findings) == 0
}

// Text writes the report for people.
func Text(out *bufio.Writer, report preflight.Report, style Style) {
	p := printer{out, style}
	if p.Quiet && report.OK {
		return
	}
	if IsOnlyUsage(report) {
		p.line(red, "claude-preflight: "+report.Error)
		return
	}
	if p.Quiet {
		p.linef("claude-preflight %s failed on %s with exit code %d", report.Command, p.Host, report.ExitCode)
	}
	for _, w := range report.Workspaces {
		if !p.Quiet || !w.OK {
			p.workspace(report, w)
		}
	}
	switch {
	case len(report.Workspaces) > 1:
		p.tally(report)
	case len(report.Workspaces) == 0 && report.OK:
		p.linef("no stale trust")
	case len(report.Workspaces) == 0:
		p.line(red, verdictName(report.Command)+" FAILED: "+report.Error)
	}
}

func (p printer) workspace(report preflight.Report, w *preflight.Workspace) {
	if p.Quiet {
		p.linef("")
		p.linef("directory: %s", w.Dir)
		p.linef("claude:    %s", cmp.Or(strings.TrimSpace(w.ClaudeVersion+" "+w.ClaudePath), "not started"))
		p.linef("")
	} else if len(report.Workspaces) > 1 {
		p.line(cyan, "== "+w.Dir)
	}
	p.changes(report, w)
	p.sessions(w)
	if report.Command == preflight.CommandShow && (w.Rules != nil || w.Error == "" && report.Error == "") {
		p.table(w)
		p.brings(w)
	}
	p.tests(report, w)
	p.findings(w.Findings)
	if len(w.ClaudeOutput) > 0 {
		p.linef("claude's last lines:")
	}
	for _, line := range w.ClaudeOutput {
		p.linef("  | %s", line)
	}
	p.remainingTrust(report, w)
	p.closing(report, w)
}

func (p printer) closing(report preflight.Report, w *preflight.Workspace) {
	line := verdict(report, w)
	switch {
	case !w.OK:
		p.line(red, line)
	case line != "":
		p.line(green, line)
	case report.Command == preflight.CommandShow:
		p.linef("No claude was found, so the rules are unverified. Give one with --claude.")
	case report.Command == preflight.CommandRun:
		p.linef("dry run: claude was not started, so nothing is proven")
	}
	switch {
	case w.Verified && report.Command == preflight.CommandShow:
		p.wrapped("", proven(w))
	case w.Verified:
		p.line(plain, proven(w))
	case w.OK && len(w.Findings) > 0:
		p.line(plain, countFindings(w.Findings))
	}
	if len(w.Tests) > 0 {
		p.line(plain, countTests(w.Tests))
	}
}

func (p printer) tally(report preflight.Report) {
	line, failed := tally(report)
	p.linef("")
	if len(failed) == 0 {
		p.line(green, line)
		return
	}
	p.line(red, line)
	for _, w := range failed {
		p.linef("  %s: %s", w.Dir, cause(report, w))
	}
}
