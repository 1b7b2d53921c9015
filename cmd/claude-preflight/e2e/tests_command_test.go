package e2e

import (
	"strings"
	"testing"

	"claude-preflight/preflight"
)

func TestTestsStopTheJobWhenOneFails(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.Write(testsFile, "\ufeff# Needed.\r\n\r\n  allow\tBash ( touch a )  # why (really)\r\ndeny Read(.env)\r\n")
	m.expect(0, "run . -- touch first", "2 tests: 2 passed")
	equal(t, m.Exists("first"), true)

	out := m.preflight("run", ".", "--expect", "deny Bash(touch b)", "--", "touch", "second")
	equal(t, out.Code, 1)
	holds(t, out.Stdout+out.Stderr, "[test-failed]", "by allow rule Bash(touch *)", "2 passed, 1 failed")
	equal(t, m.Exists("second"), false)

	equal(t, m.finds("check").Tests[0], preflight.Test{
		Expect: "allow", Call: "Bash(touch a)", OK: true, Verdict: "allowed", File: testsFile, Line: 3,
		Reason: "by allow rule Bash(touch *) at .claude/settings.json:1 (our reading)",
	})
	m.Write("../other", "allow Bash(make)\n")
	w := m.finds("test --tests ../other", "error test-failed")
	equal(t, verdicts(w), "asks")
	equal(t, w.Findings[0].Line, 1)
	m.expect(0, "test --tests ../other --ignore test-failed")
	m.expect(80, "test --tests ../none", "does not exist")
}

func TestTestsThatAreMalformedOrMissing(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.expect(0, "trust .")
	m.expect(80, "test", "there are no tests", "test --init")

	m.Write(testsFile, "allow Bash(touch a)\nalow Bash(ls)\ndeny Read(src/**)\n")
	m.finds("audit", "error bad-test", "error bad-test")
	equal(t, verdicts(m.finds("test", "error bad-test", "error bad-test")), "allowed")

	m.Write(".env", "DB=private-words\n")
	m.Sh("ln -sf ../.env " + testsFile)
	lacks(t, m.expect(1, "audit", "[bad-test]").Stdout, "private-words")
}

func TestTestsNeedTrustAndNoFork(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(testsFile, "deny Read(.env)")
	m.Write(settingsFile, allowTouch)
	equal(t, verdicts(m.finds("test", "error ignored-settings")), "")
	m.expect(3, "test --ignore ignored-settings", "only in a trusted workspace")
	m.Write(settingsFile, `{"permissions": {"deny": ["Read(.env)"]}}`)
	m.expect(3, "test", "only in a trusted workspace")
	m.expect(3, "check", "only in a trusted workspace")

	m.expect(0, "trust .")
	m.Write("../event.json", `{"pull_request":{"head":{"repo":{"full_name":"them/app","fork":true}},`+
		`"base":{"repo":{"full_name":"us/app"}}},"repository":{"full_name":"us/app"}}`)
	m.Env = append(m.Env, "GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request", "GITHUB_REPOSITORY=us/app",
		"GITHUB_EVENT_PATH="+m.Root+"/event.json")
	m.expect(4, "test", "--allow-fork")
	m.expect(4, "check", "--allow-fork")
	m.expect(0, "test --allow-fork", "1 passed")
}

func TestTestsShowOnlyTheFindingsThatExplainThem(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile,
		`{"permissions": {"allow": ["Edit"], "deny": ["Write(prod/**)", "WebFetch(https://a.invalid/b)"]}}`)
	m.expect(0, "trust .")
	m.Write(testsFile, "allow Edit(a)")
	m.finds("test")
	m.Write(testsFile, "deny Edit(prod/a)")
	out := m.expect(1, "test", "[test-failed]", "[unconsulted-path-rule]")
	holds(t, out.Stdout, ": 2 errors\n")
}

func TestTestsOfToolsThatNobodyHasAreNotSilent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(".mcp.json", `{"mcpServers": {"my.db": {"command": "true"}}}`)
		m.Write(settingsFile, `{"permissions": {"deny": ["mcp__my_db__drop", "WebSearch"]}}`)
		m.Write(testsFile, "deny mcp__my_db__drop\ndeny WebSearch(news)\n"+
			"deny mcp__mydb__drop\ndeny mcp__my_db__dorp\ndeny Bsh({})\n")
		m.expect(0, "trust .")
		warning := "warning test-unknown-tool"
		w := m.finds("test", warning, warning, warning)
		equal(t, verdicts(w), "absent absent asks asks absent")
		equal(t, w.Findings[0].Line, 3)

		// A stub would let this pass.
		m.Write(settingsFile, `{"permissions": {"allow": ["mcp__my_db"]}, "disabledMcpjsonServers": ["my.db"]}`)
		m.Write(testsFile, "allow mcp__my_db__query")
		m.expect(1, "test", "absent: ", "[mcp-server-unavailable]")
	})
}

func TestTestsFollowTheJobsFlags(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{}`)
		m.Write("ci/job.json", `{"permissions": {"allow": ["Edit(/out/**)"]}, "env": {"A": "b"}}`)
		m.Write(testsFile, "allow Write(ci/out/a)\ndeny Write(out/a)\nallow Bash(make)\ndeny Read(b)")
		flags := []string{"--settings=ci/job.json", "--allowedTools=Bash(make)", "--disallowedTools=Read(b)"}
		w := m.judged("--claude-arg="+flags[0], "--claude-arg="+flags[1], "--claude-arg="+flags[2])
		equal(t, verdicts(w), "allowed asks allowed denied")
		equal(t, m.Permits(m.write("ci/out/a"), "go", flags...), true)
		equal(t, m.Permits(m.write("out/a"), "go", flags...), false)
	})
}

func TestTestsOfEditsPassClaudesChecksOfTheInput(t *testing.T) {
	t.Parallel()
	// Claude lets this model change only a file that it has read.
	for _, model := range []string{"opus", "claude-sonnet-4-5"} {
		onEachBuild(t, model, func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"permissions": {"allow": ["Edit", "Write"]}}`)
			lines := "deny Edit(" + settingsFile + ")\n"
			for name, content := range map[string]string{
				"empty": "", "line": "x", "crlf": "a\r\nb\r\n", "bom": "\ufeffé", "blank": " \n",
				"long": strings.Repeat("ab\n", 50000),
			} {
				m.Write(name, content)
				lines += "allow Edit(" + name + ")\nallow Write(" + name + ")\n"
			}
			m.Write(testsFile, lines)
			equal(t, verdicts(m.judged("--claude-arg=--model="+model)), "asks"+strings.Repeat(" allowed", 12))
		})
	}
}

func TestTestsDoNotChangeEachOthersVerdicts(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(".claude/skills/s/SKILL.md", "---\ndescription: s\nallowed-tools: Bash(make)\n---\nGo.\n")
		m.Write(settingsFile, `{"permissions": {"allow": ["Skill(s)"], "deny": ["Agent(Plan)"]}}`)
		m.Write(testsFile, "allow Skill(s)\ndeny Bash(make)\nallow Agent(Explore)\ndeny Agent(Plan)")
		equal(t, verdicts(m.judged()), "allowed asks allowed denied")
	})
}

func TestTestsWithoutAVerdictDoNotPass(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.expect(0, "trust .")
		m.Write(testsFile, "deny Bash(make)\nallow Bash(make)")
		w := m.finds("test --claude-arg=--permission-mode=auto", "error test-failed", "error test-failed")
		equal(t, verdicts(w), "classifier classifier")
		m.Write(".mcp.json", `{"mcpServers": {"a": {"command": "true"}}}`)
		m.expect(3, "test --claude-arg=--permission-prompt-tool=mcp__a__b", "--permission-prompt-tool decides")

		m.Write(testsFile, `deny Bash({"cmd": "make"})`)
		m.expect(3, "test", "claude rejects the input", "`command` is missing")

		if m.Run("/bin/sh", "-c", "command -v bwrap && command -v socat").Code != 0 {
			t.Skip("the rest needs the sandbox's programs")
		}
		m.Write(settingsFile, `{"sandbox": {"enabled": true}, "permissions": {"allow": ["Bash(a)"], "deny": ["Bash(b)"]}}`)
		m.Write(testsFile, "allow Bash(a)\ndeny Bash(b)\ndeny Bash(c)")
		m.expect(3, "test", "sandbox may approve it", "2 passed, 1 without a verdict")
	})
}

func TestTestsInitWritesAFileThatHolds(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(".mcp.json", `{"mcpServers": {"db": {"command": "true"}}}`)
		m.Write(settingsFile, `{"permissions": {
			"allow": ["Bash(npm test:*)", "Bash(git * main)", "Bash(make*)", "Edit(/src/**/*.ts)", "Write(out/**)", "mcp__db",
				"WebFetch(domain:*.example.invalid)", "WebSearch", "Read(~/notes/[ab]?.md)", "Bash(a\nb)"],
			"ask": ["Bash(git push *)"], "deny": ["Read(.env*)", "mcp__db__drop", "Task(Plan)"]}}`)
		m.expect(0, "trust .")
		m.expect(0, "test --init", "wrote "+m.Path(testsFile)+" with 12 tests")
		written := m.Read(testsFile)
		holds(t, written, "\nallow Bash(npm test)\n", "\nallow Edit(src/example.ts)\n", "\ndeny  Bash(git push example)\n",
			"\nallow Read(~/notes/ax.md)\n", "\ndeny  Read(.env)\n",
			"# Does not hold (asks): nothing allows it\n# allow Write(out/example)\n",
			"# No example: allow rule Bash(a b)")
		m.expect(0, "test", "12 tests: 12 passed")
		m.expect(80, "test --init", "never overwrites")
		equal(t, m.Read(testsFile), written)
	})
}
