package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

func (m machine) allowRules(rules []string) {
	m.T.Helper()
	m.Write("../extra/file", "")
	encoded, err := json.Marshal(rules)
	rig.Must(m.T, err)
	m.Write(settingsFile, `{"skipWebFetchPreflight": true, "permissions": {
		"additionalDirectories": ["../extra"], "allow": `+string(encoded)+`}}`)
}

func suggestedRules(d preflight.Denial) []string {
	if d.Suggestion != "" {
		return []string{d.Suggestion}
	}
	return d.Rules
}

// Under dontAsk claude gives no reasons, so all that holds a rule back is our own reading of the call.
func TestDebriefSuggestsRulesThatLetTheRealJobThrough(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		for _, file := range []string{"file.txt", "sub/file", "../outside/file", "../outside/dir/file"} {
			m.Write(file, "a\n")
		}
		m.Write("marker.sh", "#!/bin/sh\ntouch ran\n")
		m.Write(".claude/skills/marker/SKILL.md", "---\ndescription: marker\nallowed-tools: Bash(true)\n---\nNothing.\n")
		m.allowRules(nil)
		m.expect(0, "trust .")

		calls := []rig.Call{
			m.fileCall("Write", "top"), m.fileCall("Write", "src/app.ts"), m.fileCall("Write", "app/[id]/(a) b.tsx"),
			m.fileCall("Write", "!odd/#file"), m.fileCall("Write", "../outside/new"), m.fileCall("Read", "../outside/file"),
			{Tool: "Grep", Input: `{"pattern": "a", "path": "` + m.Root + `/outside/dir"}`},
			{Tool: "WebFetch", Input: `{"url": "http://127.0.0.1:1/page", "prompt": "marker"}`},
			{Tool: "mcp__test__ping", Input: `{}`},
			{Tool: "Skill", Input: `{"skill": "marker"}`},
		}
		for _, command := range []string{
			"touch a1", "touch   a2", `touch "a 3"`, `touch 'a(4)'`, `touch a\ 5`, "touch a6 # why", "touch a7\ntouch a8",
			"touch b1 && mkdir b2", "git tag b3; git tag b4 || true", "git tag b5 | git tag b6", "mkdir b7 2>&1",
			"mkdir b8 2>/dev/null | head -3 | sort | uniq | wc -l; echo done; git status", "echo a | tee b9",
			"echo a > c1", "git tag -l >> sub/c2 2>&1", "ln -s a c3 < file.txt", "timeout 9 touch c4",
			`git tag "c5$UNSET"`, "git tag c{6,7}", "sed -i /a/p file.txt", "cp file.txt c8", "rm -f c9",
			"find . -name none -exec touch d1 {} +", "sh marker.sh", "./marker.sh", "cd " + m.Dir + " && touch d2",
			"touch ../extra/d4", "echo a > ../outside/d5", "cd sub && ln -s a d3",
		} {
			calls = append(calls, bash(command))
		}
		m.Write("../mcp.json", `{"mcpServers": {"test": {"command": "`+testBinary(t)+`", "args": ["mcp-server"]}}}`)
		flags := asStream + " --permission-mode dontAsk --mcp-config ../mcp.json --tools Bash,Read,Write,Grep,WebFetch,Skill"

		m.finishJob(flags, calls, nil)
		var rules, tests []string
		denials := m.debrief("../out").Denials
		equal(t, len(denials), len(calls))
		for _, d := range denials {
			if len(suggestedRules(d)) == 0 || d.Test == "" && !strings.HasSuffix(d.Call, "…)") {
				t.Errorf("no rule or no test for %s", d.Call)
			}
			rules = append(rules, suggestedRules(d)...)
			tests = append(tests, d.Test)
		}
		t.Log(strings.Join(rules, "\n"))

		m.allowRules(rules)
		m.Write(".claude/preflight.tests", strings.Join(tests, "\n"))
		for _, w := range m.report("audit", ".").Workspaces {
			isDead := func(rule preflight.Rule) bool { return rule.Status == preflight.Dead }
			equal(t, slices.IndexFunc(w.Rules, isDead), -1)
			equal(t, w.OK, true)
		}
		m.expect(0, "test . --claude-arg=--tools=Bash,Read,Write,Grep,WebFetch,Skill --claude-arg=--mcp-config=../mcp.json")
		m.finishJob(flags, calls, nil)
		m.finds("debrief ../out")
		m.Sh("ls top 'app/[id]/(a) b.tsx' ../outside/new a1 b2 c1 ran sub/c2")

		// The rules are narrow: the same calls on other names are still refused.
		neighbours := []rig.Call{m.fileCall("Write", "sub/top"), m.fileCall("Write", "src/other.ts"), bash("touch a1 z")}
		m.finishJob(flags, neighbours, nil)
		equal(t, len(m.debrief("../out").Denials), len(neighbours))
	})
}

// Each command is still refused with a rule for exactly its text, or for its last part.
func TestDebriefSuggestsNoRuleThatCannotWork(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("sub/file", "")
		m.Write("../outside/file", "")
		m.allowRules(nil)
		m.expect(0, "trust .")
		var calls []rig.Call
		var rules []string
		for _, command := range []string{
			"touch ../outside/a", "cat ../outside/file", "touch ~/b", "touch .git/c", "echo a > .git/d", "touch e?",
			"cp -r sub f", "touch g &", "cd sub && touch h", "cd sub && git tag i", "cd sub && git tag -l > j",
		} {
			calls = append(calls, bash(command))
			rules = append(rules, "Bash("+command+")", "Bash("+strings.TrimPrefix(command, "cd sub && ")+")")
		}
		flags := asStream + " --permission-mode dontAsk"
		m.finishJob(flags, calls, nil)
		for _, d := range m.debrief("../out").Denials {
			equal(t, suggestedRules(d), nil)
		}
		m.allowRules(rules)
		m.finishJob(flags, calls, nil)
		equal(t, len(m.debrief("../out").Denials), len(calls))
	})
}

func TestDebriefPointsAtAnUntrustedWorkspace(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(_ *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.finishJob("", []rig.Call{bash("touch marker")}, nil)
		m.expect(1, "debrief", "The settings allow it now", "claude-preflight run")
		m.expect(0, "run .")
		m.finishJob("", []rig.Call{bash("touch marker")}, nil)
		m.finds("debrief")
	})
}
