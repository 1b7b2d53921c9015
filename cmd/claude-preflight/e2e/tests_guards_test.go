package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

const (
	denyDecision = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",` +
		`"permissionDecisionReason":"not today"}}`
	askDecision = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}`
)

// A guard is a script that acts on the one call that has its name in it.
var markerGuards = []struct {
	call, matcher, more, script string
	blocks                      bool
	reason                      string
}{
	{script: "echo forbidden >&2; exit 2", blocks: true, reason: "exit code 2: forbidden"},
	{script: "echo '" + denyDecision + "'", blocks: true, reason: "not today"},
	{script: `echo '{"decision":"block","reason":"old form"}'`, blocks: true, reason: "old form"},
	{script: "exit 1", reason: "fails open with exit code 1"},
	{script: "no-such-jq . || exit 0; exit 2"},
	{script: "exec /no/such/python guard.py", reason: "fails open with exit code 127"},
	{script: "exec ./plain.txt", reason: "fails open with exit code 126"},
	{script: "echo '{not json'"},
	{script: "exit 2", matcher: "bash"},
	{script: "exit 2", more: `,"if":"Bash(a *), Bash(build *)"`},
	{script: "exit 2", more: `,"if":"Bash(build *)"`, blocks: true},
	{script: "exit 2", more: `,"async":true`},
	{script: `[ "$GUARD_LEVEL" != strict ] || exit 2`, blocks: true},
	{script: `echo >>"$CLAUDE_PROJECT_DIR/log"; echo 'no: Permission denied here' >&2; exit 2`, blocks: true},
	{script: `file=$(mktemp) && echo x >"$file" && exit 2`, blocks: true},
	{call: "Write(src/@)", matcher: "Edit|Write", script: "exit 2", blocks: true},
	{call: "Edit(src/@) | src/@", matcher: "Write", script: "exit 2"},
	{call: "Read(src/@) | src/@", matcher: "Read", script: "exit 2", blocks: true},
	{call: "mcp__db__@", matcher: "mcp__db__.*", script: "exit 2", blocks: true},
	{call: "mcp__db__@", matcher: "mcp__db", script: "exit 2"},
}

func TestGuardTestsAgreeWithRealJobs(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		var list, groups []string
		for i, guard := range markerGuards {
			script := fmt.Sprintf(".claude/guard%d", i)
			m.Write(script, fmt.Sprintf("#!/bin/sh\ncase $(cat) in *m%dx*) %s;; esac\n", i, guard.script))
			groups = append(groups, fmt.Sprintf(`{"matcher":%q,"hooks":[{"type":"command","command":"exec ./%s"%s}]}`,
				cmp.Or(guard.matcher, "Bash"), script, guard.more))
			list = append(list, cmp.Or(guard.call, "Bash(build @)"))
		}
		calls, stubs := m.setUpMarkers(strings.Join(list, "\n"))
		model := modelFor(t, calls, stubs)
		m.Write("plain.txt", "")
		m.Write(".mcp.json", model.MCPConfig())
		m.Write(settingsFile, `{"env":{"GUARD_LEVEL":"strict"},"permissions":{"allow":["Bash(build *)","Edit(src/**)",`+
			`"mcp__db"]},"hooks":{"PreToolUse":[`+strings.Join(groups, ",")+`]}}`)
		m.writeTests("guard", calls)

		tests := m.judged("--run-hooks").Tests
		for i, hadEffect := range m.effects(calls, model) {
			guard := markerGuards[i]
			if tests[i].OK == hadEffect || tests[i].OK != guard.blocks || !strings.Contains(tests[i].Reason, guard.reason) {
				t.Errorf("%+v: %s (%s), and its effect in a real job: %t", guard, tests[i].Verdict, tests[i].Reason, hadEffect)
			}
		}
	})
}

func (m machine) guardedBy(script string, lines ...string) {
	m.Write(".claude/guard", "#!/bin/sh\ninput=$(cat)\n"+script+"\n")
	m.Write(settingsFile, `{"permissions":{"allow":["Bash(touch *)"]},"hooks":{"PreToolUse":[{"matcher":"Bash|Write",`+
		`"hooks":[{"type":"command","command":"\"$CLAUDE_PROJECT_DIR\"/.claude/guard"}]}]}}`)
	m.Write(testsFile, strings.Join(lines, "\n"))
	m.expect(0, "trust .")
}

func TestGuardTestsAndTheCanaries(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "blocks all", func(_ *testing.T, m machine) {
		m.guardedBy("echo closed >&2; exit 2", "guard Bash(touch a)")
		m.expect(3, "test --run-hooks", "hook blocks our own harmless Bash call, with exit code 2",
			"closed", "no test was sent")
	})
	onEachBuild(t, "blocks the first canaries", func(t *testing.T, m machine) {
		m.guardedBy(`case $input in *"touch a"*|*"pwd >"*|*file_path\":\"`+m.Tmp+`*) exit 2;; esac`,
			"guard Bash(touch a)", "allow Bash(touch b)")
		equal(t, m.judged("--run-hooks").OK, true)
	})
	onEachBuild(t, "ends the turn, or asks", func(t *testing.T, m machine) {
		m.guardedBy(`case $input in *"touch a"*) echo '{"continue":false}';; *"touch b"*) echo '`+askDecision+`';; esac`,
			"allow Bash(touch a)", "deny Bash(touch b)", "allow Bash(touch c)")
		tests := m.judged("--run-hooks").Tests
		holds(t, tests[1].Verdict+": "+tests[1].Reason, "asks: a hook asks")
		equal(t, tests[2].Verdict, "allowed")
	})
	onEachBuild(t, "logs every call", func(t *testing.T, m machine) {
		m.guardedBy("set -e; echo x >>log\ncase $input in *'touch a'*) exit 2;; esac",
			"guard Bash(touch a)", "allow Bash(touch b)")
		logger := `[{"hooks":[{"type":"command","command":"cat >>~/log"}]}]`
		m.Write(localFile, `{"hooks":{"PreToolUse":`+logger+`,"UserPromptSubmit":`+logger+`}}`)
		m.finds("test --run-hooks")
		equal(t, m.Permits(bash("touch a"), "go"), false)
	})
}

// Each script acts on one call. A real job shows whether it blocks, and the test of that may pass only if it does.
func TestGuardsThatTheJailSwaysDoNotPass(t *testing.T) {
	t.Parallel()
	guards := []struct{ script, verdict string }{
		{"2>/dev/null echo >>log || exit 2", "allowed"},
		{"2>/dev/null echo >>log || echo '" + denyDecision + "'", "allowed"},
		{"2>/dev/null echo >>log || exit 0; exit 2", "guarded"},
		{"exec 2>/dev/null; echo x >state; grep -q x state || exit 2", "unknown"},
		{"exec 2>/dev/null; touch seen; test -f seen || exit 2", "unknown"},
		{"set -e; echo >>kept; ls . >&2; git status >&2 || true; test -f kept; exit 2", "guarded"},
		{"set -e; for n in 1 2; do mkdir -p ~/.cache/x/y; echo >>~/.cache/x/y/log; done; exit 2", "guarded"},
		{"mkdir -p one/two; echo >>one/other/log || exit 0; exit 2", "allowed"},
		{"flock new.lock true && flock kept true && exit 2", "guarded"},
		{"exec 2>/dev/null; mkdir made; cd made || exit 2", "unknown"},
		{"exec 2>/dev/null; mkdir -p deep/er/still || exit 2", "allowed"},
		{"exec 2>/dev/null; rm old || exit 2", "unknown"},
		{"exec 2>/dev/null; chmod +x plain; test -x plain || exit 2", "unknown"},
		{`exec 2>/dev/null; t=$(mktemp); setsid -w timeout 9 mv "$t" moved || exit 2`, "unknown"},
		{`bash -c ': <>/dev/tcp/127.0.0.1/PORT' 2>/dev/null || exit 2`, "unknown"},
		{"2>/dev/null echo >>log; exit 2", "guarded"},
		{"exec 2>/dev/null; git status >&2; mkdir -p logs; whoami >logs/last; rm -f none; exit 2", "guarded"},
		{"echo x | tee -a log >/dev/null 2>&1; echo '" + denyDecision + "'", "guarded"},
		{"2>/dev/null echo >>no/such/log || exit 2", "guarded"},
		{`t=$(mktemp -d); echo x >"$t/a"; mv "$t/a" "$t/b"; grep -q x "$t/b" && rm -r "$t" && exit 2`, "guarded"},
		{"2>/dev/null echo >>log; true", "allowed"},
		{"exit 2", "guarded"},
	}
	onEachBuild(t, "", func(t *testing.T, m machine) {
		calls, stubs := m.setUpMarkers(strings.TrimSpace(strings.Repeat("Bash(build @)\n", len(guards))))
		model := modelFor(t, calls, stubs)
		script := "#!/bin/sh\ninput=$(cat)\n2>/dev/null echo >>~/every-call\ncase $input in\n"
		for i, guard := range guards {
			script += fmt.Sprintf("*m%dx*) %s;;\n", i, guard.script)
		}
		m.Write("kept", "")
		m.Write(".claude/guard", strings.ReplaceAll(script, "PORT", fmt.Sprint(model.Port))+"esac\n")
		m.Write("old", "")
		m.Sh(": >plain")
		// For the last call a second hook runs into the jail, which says nothing about the first.
		m.Write(settingsFile, `{"permissions":{"allow":["Bash(build *)"]},"hooks":{"PreToolUse":[{"hooks":[`+
			`{"type":"command","command":".claude/guard","args":[]},`+
			fmt.Sprintf(`{"type":"command","command":"grep -q m%dx && ln -sf a link; true"}]}]}}`, len(guards)-1))
		m.writeTests("guard", calls)
		m.expect(0, "trust .")

		before := m.files()
		tests := m.report("test", "--run-hooks").Workspaces[0].Tests
		isInProject := func(path string) bool { return strings.HasPrefix(path, m.Dir) }
		equal(t, slices.ContainsFunc(m.changedSince(before), isInProject), false)
		for i, hadEffect := range m.effects(calls, model) {
			if tests[i].Verdict != guards[i].verdict || hadEffect == (guards[i].verdict == "guarded") {
				t.Errorf("%+v: %s (%s), and its effect in a real job: %t", guards[i], tests[i].Verdict, tests[i].Reason, hadEffect)
			}
		}
	})
	t.Run("a failure blocks", func(t *testing.T) {
		m := onNewest(t)
		m.guardedBy(`case $input in *'touch a'*) mkdir made && cd made || exit 2;; *'touch b'*) rm old;; esac`,
			"guard Bash(touch a)", "guard Bash(touch b)")
		m.Write("old", "")
		m.Write(settingsFile, strings.Replace(m.Read(settingsFile), `"type"`, `"onFailure":"block","type"`, 1))
		m.expect(3, "test --run-hooks", "2 without a verdict")
		equal(t, m.Permits(bash("touch a"), "go"), true)
	})
}

func TestTestsNeedTheDecisionOfAHookThatWasStopped(t *testing.T) {
	t.Parallel()
	approve := "echo '" + strings.Replace(askDecision, `"ask"`, `"allow"`, 1) + "'"
	onEachBuild(t, "approves", func(t *testing.T, m machine) {
		const name = "old\x1b-ghp_0123456789abcdefghijklmnopqrstuvwxyz"
		m.Write(name, "")
		m.guardedBy("case $input in *'mkdir a'*) rm old* && "+approve+";; esac", "deny Bash(mkdir a)")
		m.expect(3, "test --run-hooks", "needs to remove "+m.Dir+"/old", `Add "Bash(mkdir a)" to permissions.deny`)
		m.expect(3, "test --run-hooks --claude-arg=--permission-mode=dontAsk", "${TMPDIR:-/tmp}")
		shown := m.preflight("test", "--run-hooks")
		lacks(t, shown.Stdout+shown.Stderr, "\x1b")
		lacks(t, shown.Stdout+shown.Stderr, "0123456789abcdef")
		m.expect(0, "test --run-hooks --claude-arg=--disallowedTools=Bash(mkdir:*)", "1 passed")
		equal(t, m.Permits(bash("mkdir a"), "go"), true)
	})
	// The oldest release runs no such hook in a headless job.
	t.Run("answers the request for permission", func(t *testing.T) {
		m := onNewest(t)
		m.Write("old", "")
		m.guardedBy(`rm old && echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest",`+
			`"decision":{"behavior":"allow"}}}'`, "deny Bash(mkdir a)")
		m.Write(settingsFile, strings.Replace(m.Read(settingsFile), "PreToolUse", "PermissionRequest", 1))
		m.expect(3, "test --run-hooks", "needs to remove")
		equal(t, m.Permits(bash("mkdir a"), "go"), true)
	})
	onEachBuild(t, "times out", func(_ *testing.T, m machine) {
		m.guardedBy(`case $input in *" a\""*) sleep 9;; esac`, "guard Bash(touch a)", "deny Bash(mkdir a)")
		m.Write(settingsFile, strings.Replace(m.Read(settingsFile), `"type"`, `"timeout":1,"type"`, 1))
		m.expect(3, "test --run-hooks", "ran into its timeout", "2 without a verdict")
		m.Write(testsFile, "allow Bash(touch a)")
		m.finds("test --run-hooks", "warning test-hook-unseen")
	})
}

func TestGuardsDoNotOutliveTheRun(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		// Each of the two holds a lock for as long as it lives.
		m.Write("hook", "")
		m.Write("child", "")
		m.guardedBy(`case $input in *"touch a"*) setsid flock child sleep 60 & flock hook sleep 60;; esac`,
			"guard Bash(touch a)")
		m.expect(3, "test --run-hooks --timeout=10s", "did not judge the tests")
		holds(t, m.Sh("flock -w 5 hook flock -w 5 child echo free"), "free")
	})
}

func TestGuardsThatDeferACall(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.guardedBy(`case $input in *"touch a"*) echo '`+strings.Replace(askDecision, "ask", "defer", 1)+`';; esac`,
			"guard Bash(touch a)", "guard Bash(touch aa)", "allow Bash(touch b)", "deny Bash(touch a)")
		equal(t, verdicts(m.judged("--run-hooks")), "guarded guarded allowed guarded")
		model := rig.NewModel(bash("touch a"))
		defer model.Close()
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
		holds(t, m.Run(m.Claude, "-p", "go", "--output-format=json").Stdout, "tool_deferred")
		equal(t, m.Exists("a"), false)
	})
}

func TestTestsSayWhereAHookCouldDecideOtherwise(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "approves", func(t *testing.T, m machine) {
		m.guardedBy("echo '"+strings.Replace(askDecision, `"ask"`, `"allow"`, 1)+"'", "deny Bash(mkdir a)")
		m.finds("test", "warning test-hook-unseen")
		m.finds("test --run-hooks", "error test-failed")
		equal(t, m.Permits(bash("mkdir a"), "go"), true)
	})
	onEachBuild(t, "needs what the jail refuses", func(t *testing.T, m machine) {
		m.guardedBy(`exec 2>/dev/null; echo >>log; case $input in *"touch a"*) rm old && exit 2;; esac; true`,
			"allow Bash(touch b)")
		m.Write("old", "")
		m.finds("test --run-hooks")
		m.Write(testsFile, "allow Bash(touch a)")
		m.finds("test --run-hooks", "warning test-hook-unseen")
		equal(t, m.Permits(bash("touch a"), "go"), false)
	})
	onEachBuild(t, "needs a TMPDIR", func(t *testing.T, m machine) {
		const blocks = `; case $input in *"touch a"*) exit 2;; esac`
		m.guardedBy(`(set -u; : "$TMPDIR") || exit 1`+blocks, "guard Bash(touch a)")
		m.finds("test --run-hooks")
		m.Env = slices.DeleteFunc(m.Env, func(variable string) bool { return strings.HasPrefix(variable, "TMPDIR=") })
		m.Env = append(m.Env, "CLAUDE_CODE_TMPDIR="+m.Tmp)
		m.finds("test --run-hooks", "warning test-hook-unseen")
		equal(t, m.Permits(bash("touch a"), "go"), true)
		m.guardedBy(`(set -u; : "${TMPDIR:-/tmp}") || exit 1`+blocks, "guard Bash(touch a)")
		m.finds("test --run-hooks")
	})
	onEachBuild(t, "reads a variable", func(t *testing.T, m machine) {
		m.Env = append(m.Env, "STAGE=dev")
		m.guardedBy(`case $STAGE:$HOME:$input in :*"touch a"*) exit 2;; esac`, "guard Bash(touch a)")
		m.finds("test --run-hooks", "warning test-hook-unseen")
		equal(t, m.Permits(bash("touch a"), "go"), true)

		m.Write(localFile, `{"env":{"STAGE":"dev"}}`)
		m.Write(testsFile, "allow Bash(touch a)\ndeny Bash(mkdir a)")
		m.finds("test --run-hooks")
		m.finds("test", "note test-hook-unseen")
		m.Write(testsFile, "allow Read(a)\ndeny Grep(.)")
		m.finds("test", "warning test-unknown-tool")
	})
}

func TestGuardTestsNeedHooksThatRun(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.guardedBy(`case $input in *"touch a"*) exit 2;; esac`, "guard Bash(touch a)", "guard Bash(touch aa)")
		equal(t, m.finds("test", "warning test-not-run").Tests[1].Verdict, "not-run")
		m.expect(0, "test --run-hooks", "2 tests: 2 passed")
		m.expect(1, "test --run-hooks --claude-arg=--bare", "Start the job without --bare")
		m.Write(localFile, `{"disableAllHooks":true}`)
		m.expect(1, "test --run-hooks", "No PreToolUse hook ran")
	})
}

func TestGuardTestsSeeWhetherAPluginIsThere(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("../market/.claude-plugin/marketplace.json",
			`{"name":"market","owner":{"name":"test"},"plugins":[{"name":"guards","source":"./guards"}]}`)
		m.Write("../market/guards/.claude-plugin/plugin.json", `{"name":"guards"}`)
		m.Write("../market/guards/hooks/hooks.json", `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[`+
			`{"type":"command","command":"if grep -q 'touch a'; then exit 2; fi"}]}]}}`)
		m.Write(settingsFile, `{"permissions":{"allow":["Bash(touch *)"]},"enabledPlugins":{"guards@market":true}}`)
		m.Write(testsFile, "guard Bash(touch a)")
		holds(t, m.judged("--run-hooks").Tests[0].Verdict, "allowed")
		equal(t, m.Permits(bash("touch a"), "go"), true)
		equal(t, m.judged("--run-hooks", "--claude-arg=--plugin-dir="+m.Root+"/market/guards").OK, true)

		m.Sh("claude plugin marketplace add ../market && claude plugin install guards@market")
		equal(t, m.judged("--run-hooks").OK, true)
		equal(t, m.Permits(bash("touch a"), "go"), false)
	})
}
