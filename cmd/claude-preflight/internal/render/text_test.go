package render

import (
	"bufio"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

func textOf(t *testing.T, command preflight.Command, w preflight.Workspace) string {
	t.Helper()
	var text strings.Builder
	out := bufio.NewWriter(&text)
	Text(out, preflight.Report{Command: command, OK: w.OK, Workspaces: []*preflight.Workspace{&w}}, Style{})
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestRepeatsAreGroupedByWhyAndNotByProse(t *testing.T) {
	instance := func(line int, subject, message, why, cure string) finding.Finding {
		return finding.Finding{
			ID: "id", Severity: finding.Warning, Location: finding.Location{File: "f", Line: line, Column: 1},
			Subject: subject, Message: message, Why: why, Cure: cure, Fix: why + " " + cure,
		}
	}
	got := textOf(t, preflight.CommandAudit, preflight.Workspace{Dir: "/w", OK: true, Findings: []finding.Finding{
		instance(1, "a", "lost", "One. Two.", "Use a2."),
		instance(2, "b", "lost", "One. Other.", "Use b2."),
		instance(3, "c", "lost", "One. Two.", "Use c2. Then wait."),
		instance(4, "d", "d is gone", "One. Two.", "Use a2."),
	}})
	want := `f:1:1: warning: lost [id]
  One. Two. Use a2.
  The same goes for 2 more:
    f:3:1: c  Use c2. Then wait.
    f:4:1: d is gone
f:2:1: warning: lost [id]
  One. Other. Use b2.
AUDIT OK: /w
4 warnings
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTextTellsOfModeLivePromptValuesAndSharedKeys(t *testing.T) {
	got := textOf(t, preflight.CommandRun, preflight.Workspace{
		Dir: "/w", OK: true, Verified: true, ClaudeVersion: "2.1.358", Mode: "plan", Live: true, Changed: true,
		Trust: preflight.TrustAlready, Values: []preflight.Value{{File: "/c.json", Name: "theme"}},
	})
	got += textOf(t, preflight.CommandUntrust, preflight.Workspace{
		Dir: "/w", Key: "/w", OK: true, Changed: true, TrustRemoved: true, SharedWith: []string{"/other"},
	})
	want := `already trusted
set theme in /c.json
PREFLIGHT OK: /w
0 allow, 0 ask, 0 deny in effect (Claude Code 2.1.358), permission mode plan, live prompt answered
trust removed
  for /w
  the key is shared with the worktree /other
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
