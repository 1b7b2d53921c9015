package render

import (
	"bufio"
	"bytes"
	"flag"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"pgregory.net/rapid"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// hostileReport has the text in every place that a repository or claude can fill.
func hostileReport(text string) preflight.Report {
	at := finding.Location{File: text, Line: 1, Column: 1, Excerpt: finding.Excerpt{Before: text, Text: text, After: text}}
	f := finding.Finding{ID: "id", Severity: finding.Error, Location: at, Subject: text, Message: text, Fix: text}
	return preflight.Report{Command: preflight.CommandShow, ExitCode: 1, Workspaces: []*preflight.Workspace{{
		Dir: text, Key: text, Error: text, ClaudeOutput: []string{text}, ClaudeVersion: text, Verified: true,
		Findings: []finding.Finding{f, f, f},
		Rules:    []preflight.Rule{{Rule: text, List: "deny", Scope: "project", File: text, Reason: text}},
		Tests:    []preflight.Test{{Expect: "allow", Call: text, Verdict: "unknown", Reason: text, File: text}},
		Denials:  []preflight.Denial{{Call: text, Cause: text, Suggestion: text}},
		Sessions: []preflight.Session{{ID: text, File: text}},
		Values:   []preflight.Value{{File: text, Name: text}},
		Mode:     text, SharedWith: []string{text}, Trust: preflight.TrustAdded,
		Brings: []preflight.Grant{{Kind: "hook", Name: text, Value: text}},
	}}}
}

func TestRepositoryTextStaysText(t *testing.T) {
	pieces := []string{
		"\n", "\r", "\x1b[2J", "\u009b", "\u202e", "\u2028", "\u00a0", " ", ":", "::error::",
		"#", "##[error]", "%0A", ",", "|", "`", "\\",
		"</code>", "<img src=x>", "[a](b)", "https://a.example", "www.a.example", "**a**", strings.Repeat("x", 37),
	}
	pages := parser.New(parser.WithExtensions(extension.NewTableParser()))
	toHTML := html.New(html.WithExtensions(extension.NewTableHTMLRenderer()), html.WithUnsafe())
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "text"), "")
		report := hostileReport(text)

		var printed, document bytes.Buffer
		out := bufio.NewWriter(&printed)
		GitHub(out, report, Style{})
		if out.Flush() != nil || JSON(&document, report) != nil || SARIF(&printed, report, Style{}) != nil {
			t.Fatal("cannot render")
		}
		commands := 0
		for line := range strings.SplitSeq(printed.String()+document.String(), "\n") {
			if strings.ContainsFunc(line, isHidden) || strings.Contains(line, "##[") {
				t.Fatalf("unsafe line %q", line)
			}
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				commands++
			}
		}
		if want := len(report.Workspaces[0].Findings); commands != want {
			t.Fatalf("%d workflow commands, want %d", commands, want)
		}

		var decoded preflight.Report
		if err := json.Unmarshal(document.Bytes(), &decoded); err != nil || decoded.Workspaces[0].Dir != text {
			t.Fatal("JSON does not give the text back", err)
		}

		tags := func(report preflight.Report) int {
			var page bytes.Buffer
			summary := []byte(Summary(report))
			if err := toHTML.Render(&page, summary, pages.Parse(summary)); err != nil {
				t.Fatal(err)
			}
			return bytes.Count(page.Bytes(), []byte("<"))
		}
		if tags(report) != tags(hostileReport("plain")) {
			t.Fatalf("the text made markup:\n%s", Summary(report))
		}
	})
}
