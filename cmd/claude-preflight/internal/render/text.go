package render

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"claude-preflight/preflight"
)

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
	if text = escape(text); p.Colour && colour != plain {
		text = colour + text + "\x1b[0m"
	}
	_, _ = p.WriteString(text)
	_ = p.WriteByte('\n')
}

func (p printer) linef(format string, args ...any) { p.line(plain, fmt.Sprintf(format, args...)) }

// Text writes the report for people.
func Text(out *bufio.Writer, report preflight.Report, style Style) {
	p := printer{out, style}
	if p.Quiet && report.OK {
		return
	}
	if report.ExitCode == preflight.ExitUsage {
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
	if len(report.Workspaces) == 0 && report.OK {
		p.linef("no stale trust")
	} else if len(report.Workspaces) == 0 {
		p.line(red, "PREFLIGHT FAILED: "+report.Error)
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
	if report.Command == preflight.CommandShow && (w.Rules != nil || w.Error == "" && report.Error == "") {
		p.table(w)
		p.brings(w)
	}
	p.findings(w.Findings)
	if len(w.ClaudeOutput) > 0 {
		p.linef("claude's last lines:")
	}
	for _, line := range w.ClaudeOutput {
		p.linef("  | %s", line)
	}

	switch closing := verdict(report, w); {
	case !w.OK:
		p.line(red, closing)
	case closing != "":
		p.line(green, closing)
	case report.Command == preflight.CommandShow:
		p.linef("No claude was found, so the rules are unverified. Give one with --claude.")
	case report.Command == preflight.CommandRun:
		p.linef("dry run: claude was not started, so nothing is proven")
	}
	if w.Verified {
		p.line(plain, proven(w))
	} else if counts := countFindings(w.Findings); w.OK && counts != "" {
		p.line(plain, counts)
	}
}

// changes says what was written, or in a dry run would be.
func (p printer) changes(report preflight.Report, w *preflight.Workspace) {
	say := func(done, planned string) string {
		if report.DryRun {
			return planned
		}
		return done
	}
	grants := report.Command == preflight.CommandRun || report.Command == preflight.CommandTrust
	switch {
	case grants && w.Changed:
		p.line(plain, say("trust added", "would add trust"))
		p.linef("  this %s %s, for whatever is checked out at %s", say("enables", "would enable"), w.Enabled, w.Key)
	case grants && w.Trust == preflight.TrustAlready:
		p.linef("already trusted")
	case report.Command == preflight.CommandUntrust && w.Changed:
		p.line(plain, say("trust removed", "would remove trust"))
		p.linef("  for %s", w.Key)
	case report.Command == preflight.CommandUntrust && w.OK:
		p.linef("already untrusted")
	case w.Lock != nil && w.Changed:
		p.linef("%s %s: %s, %s", say("wrote", "would write"), w.Lock.Path, plural(w.Lock.Grants, "grant"), plural(w.Lock.Restrictions, "restriction"))
	case w.Lock != nil:
		p.linef("%s is up to date", w.Lock.Path)
	}
	if w.InPlace {
		p.linef("  %s cannot be replaced, as on a single-file mount, so the write was not atomic", w.Config)
	}
	for _, fixed := range w.Fixes {
		for line := range strings.Lines(say("", fixed.Diff)) {
			p.diffLine(strings.TrimSuffix(line, "\n"))
		}
		p.linef("%s %s in %s", say("fixed", "would fix"), plural(fixed.Rules, "rule"), fixed.File)
	}
}

func (p printer) diffLine(line string) {
	p.line(map[string]string{"+": green, "-": red}[line[:min(len(line), 1)]], strings.ReplaceAll(line, "\t", "    "))
}
