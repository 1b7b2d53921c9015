package main

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
)

func TestSeveralDirectoriesEndWithASummary(t *testing.T) {
	s := newSandbox(t)
	bad := s.workspace("bad", deadDeny)
	good := s.workspace("good", cleanSettings)
	missing := s.root + "/missing"

	want := "\nFAILED: 1 of 2 directories\n  " + bad + ": 1 error\n"
	if out := s.run(1, "audit", bad, good).stdout; !strings.HasSuffix(out, want) {
		t.Errorf("the output does not end in %q:\n%s", want, out)
	}
	s.holds(s.run(80, "audit", missing, bad, good).stdout,
		"AUDIT OK: "+good, "FAILED: 2 of 3 directories\n  "+bad+": 1 error\n  "+missing+": cannot use")
	s.holds(s.run(0, "audit", good, s.workspace("also", cleanSettings)).stdout, "\nOK: all 2 directories\n")

	s.holds(s.run(80, "audit", "--strict", missing, s.workspace("weak", deadAllow)).stdout, "/weak: 1 warning\n")
	s.holds(s.run(80, "audit", missing, s.workspace("ruleless", "{")).stdout, "/ruleless: 1 error\n")
}

func TestAWaivedFindingTakesOneLine(t *testing.T) {
	s := newSandbox(t)
	dir := s.workspace("app", deadDeny)
	lines := strings.Split(s.run(0, "audit", dir, "--ignore=unconsulted-path-rule").stdout, "\n")
	s.holds(lines[0], ".claude/settings.json:1:27: error (waived): ", "Write(a) [unconsulted-path-rule]")
	s.holds(lines[1], "AUDIT OK")
}

func TestSARIFAndAnnotationsAgreeInANestedCheckout(t *testing.T) {
	s := newSandbox(t)
	dir := s.workspace("sub/app", `{"permissions": {"deny": ["Write(a)", "Write(b)"]}}`)
	s.env = s.env.with("GITHUB_WORKSPACE", s.root)
	s.holds(s.run(1, "audit", dir, "--format=github").stdout, "::error file=sub/app/.claude/settings.json,line=1,")

	out := s.run(1, "audit", dir, "--format=sarif", "--ignore=unconsulted-path-rule:Write(b)").stdout
	sarif := strings.Join(strings.Fields(out), "")
	s.holds(sarif, `"uri":"sub/app/.claude/settings.json"`, `"help":{"text":"`,
		`{"startLine":1,"startColumn":27,"endLine":1,"endColumn":37}`)
	if n := strings.Count(sarif, `"ruleId"`); n != 1 {
		t.Errorf("%d results, want only the one that is not waived", n)
	}
}

func TestAFailedRunSaysThatItsTrustRemains(t *testing.T) {
	s := newSandbox(t)
	dir := s.workspace("my app", cleanSettings)
	noClaude := "--claude=" + s.root + "/none"
	const remains = "The trust that this run wrote remains. To remove it: claude-preflight untrust "
	s.holds(s.run(3, dir, noClaude).stdout, remains+"'"+dir+"'\n")
	if out := s.run(3, dir, noClaude).stdout; strings.Contains(out, remains) {
		t.Errorf("this run wrote no trust:\n%s", out)
	}
}

func TestARuleInClaudesArgumentsHasNoLineAndIsNoFile(t *testing.T) {
	s := newSandbox(t)
	dir := s.workspace("app", `{"permissions": {"allow": ["Bash(make *)"]}}`)
	args := []string{dir, "--dry-run", "--claude-arg=--disallowedTools=Bash,Write(a)"}
	for _, format := range []string{"text", "github", "sarif"} {
		out := s.run(1, append(args, "--format="+format)...).stdout
		s.holds(out, "claude's arguments: ")
		if strings.Contains(out, "arguments:1") || strings.Contains(out, "file=claude") || strings.Contains(out, "s%20arg") {
			t.Errorf("the arguments are taken for a file:\n%s", out)
		}
	}
}

func TestHelpThatCannotBeWrittenIsNoUsageError(t *testing.T) {
	reader, closedPipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closedPipe.Close()
	_ = reader.Close()
	for _, args := range [][]string{{"--help"}, {"help", "audit"}, {"completion", "bash"}} {
		if code := Main(args, newSandbox(t).env, Streams{Out: closedPipe, Err: io.Discard}); code != 3 {
			t.Errorf("%q: exit %d, want 3", args, code)
		}
	}
}

func TestAFaultyWaiverIsToldItsCure(t *testing.T) {
	s := newSandbox(t)
	dir := s.workspace("app", deadAllow)
	for line, want := range map[string]string{
		"unconsulted_path_rule":                `waivers:1: did you mean unconsulted-path-rule?`,
		"unconsulted-path-rule # why":          "waivers:1: a comment needs a line of its own",
		"unconsulted-path-rule:Write(a) # why": "A comment needs a line of its own.",
		"unconsulted-path-rule:Write(b)":       "remove unconsulted-path-rule:Write(b), or correct its subject.",
		"no-settings":                          "`run` and `check` see more than `audit`, and may need it.",
		"SECRET=hunter2":                       "waivers:1: write ID or ID:SUBJECT; the ids are ",
	} {
		var out bytes.Buffer
		Main([]string{"audit", dir, "--ignore-file", s.write("waivers", line)}, s.env, Streams{Out: &out, Err: &out})
		s.holds(out.String(), want)
		if strings.Contains(out.String(), "hunter2") {
			t.Errorf("the line is quoted:\n%s", &out)
		}
	}
}
