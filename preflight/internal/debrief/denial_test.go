package debrief

import (
	"fmt"
	"strings"
	"testing"

	"claude-preflight/preflight/internal/job"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rehearsal"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/suggest"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// denial explains a call that is never made: nothing here starts a process.
func denial(tool, subject string) Denial { return denialIn("", tool, subject) }

func denialIn(subdirectory, tool, subject string) Denial {
	const dir = "/nonexistent/app"
	p := &project.Project{Job: job.Job{Workspace: trustfile.Workspace{Dir: dir, Root: dir}, Home: "/nonexistent/home"}}
	refusal := probe.Refusal{Attempt: probe.Attempt{Tool: tool, Subject: subject}, Cause: probe.CauseNotGranted, Count: 1}
	return explain(refusal, suggest.Place{Dir: dir, ShellDir: dir + subdirectory, Home: p.Home}, declaredIn(p))
}

func TestNoRuleOpensAShellOrAnInterpreter(t *testing.T) {
	for _, command := range []string{
		"sh", "cat a | bash", "/usr/bin/python3.12", "python3 -", "python3 <<EOF\npass\nEOF", "bash < a", "bash -s a",
		"bash -c 'touch a'", "node -e 1", "env sh", `\sh`, `"b"ash`, "timeout 5 perl", "npx tsx", "uv run python",
		"sh /dev/stdin", "sh ./../dev/fd/0", "python -m code", "eval a", "ls | xargs touch", "$EDITOR a", `sh "$A"`,
		"sudo -i", ". /dev/stdin", "make $(sh)", "*", "npm *", "touch a; sh", "docker exec -i a sh",
		"awk -f -", "make -f /dev/stdin",
	} {
		if d := denial("Bash", command); d.Rules != nil || d.cure == "" {
			t.Errorf("%q: %+v", command, d)
		}
	}
	for _, command := range []string{"python3 tools/a.py --fast", "python -m pytest", "node --version", "npx tsc"} {
		if d := denial("Bash", command); len(d.Rules) != 1 || d.Rules[0] != "Bash("+command+")" {
			t.Errorf("%q: %+v", command, d)
		}
	}
}

func TestCredentialsAndContentAreNotShown(t *testing.T) {
	for _, call := range [][2]string{
		{"Bash", "TOKEN=hunter2 make"},
		{"Bash", "make deploy PASSWORD=hunter2"},
		{"Bash", `curl -H "Authorization: Bearer hunter2" https://example.invalid`},
		{"Bash", `curl -H 'X-Api-Key: hunter2' https://example.invalid | jq .`},
		{"Bash", "git clone https://me:hunter2@example.invalid/a"},
		{"Bash", "login --password hunter2 && make"},
		{"Bash", "cat > a <<EOF\nhunter2\nEOF"},
		{"Bash", "make " + strings.Repeat("a ", 200) + "hunter2"},
		{"WebFetch", "https://me:hunter2@example.invalid/a?key=hunter2"},
	} {
		d := denial(call[0], call[1])
		if text := fmt.Sprint(d, d.Finding()); strings.Contains(text, "hunter2") {
			t.Errorf("%q: %s", call[1], text)
		}
	}
}

func TestNoTestLineForACommandThatDependsOnAnEarlierCd(t *testing.T) {
	for command, want := range map[string]string{"touch ../a": "", "echo a > b": "", "make": "allow Bash(make)"} {
		if d := denialIn("/sub", "Bash", command); d.Test != want || d.Rules == nil {
			t.Errorf("%q: %+v", command, d)
		}
	}
}

// Whatever the call, a suggestion is a sound rule for one thing, and its line is a valid test.
func FuzzSuggestion(f *testing.F) {
	f.Add("Bash", `cd sub && git tag "a(b)" 2>&1 | tee c > d; touch {e,f}`)
	f.Add("Write", "../[a]/(b)")
	f.Add("WebFetch", "https://a.invalid/b?c")
	f.Add("mcp__a__b", "")
	f.Add("Skill", "a")
	f.Fuzz(func(t *testing.T, tool, subject string) {
		d := denial(tool, subject)
		for _, text := range d.Rules {
			parsed := rule.Parse(text)
			isWholeTool := parsed.Spec == "" && !parsed.IsMCP() && text != "WebSearch"
			if parsed.Flaw != rule.Sound || isWholeTool || strings.Contains(text, "*") || !suggest.IsPlainText(text) {
				t.Fatalf("%q", text)
			}
		}
		if _, malformed := rehearsal.Parse(source.Inline("", d.Test)); malformed != nil {
			t.Fatal(d.Test, malformed)
		}
		if len(d.Call) > 3*maxShown {
			t.Fatal(d.Call)
		}
	})
}
