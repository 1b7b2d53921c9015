package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

// touchesAs runs the command line from outside the workspace, with a model that tries to touch a marker.
func (m machine) touchesAs(line string) rig.Outcome {
	m.T.Helper()
	model := rig.NewModel(bash("touch marker"))
	defer model.Close()
	_ = os.Remove(m.Path("marker"))
	outside := *m.Machine
	outside.Dir = m.Root
	outside.Env = append(slices.Clone(m.Env), "ANTHROPIC_BASE_URL="+model.URL)
	return outside.Run("/bin/sh", "-c", line)
}

func TestJobStartsInTheWorkspaceThroughWrappers(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"timeout":  "timeout -k 5 600 claude -p go",
		"nested":   "nohup nice -n 5 setsid -w stdbuf -oL env -u X A=b timeout 600 bin/claude -p go",
		"shell":    `sh -ec 'A=b exec timeout 600 bin/claude -p "$HOME" </dev/null'`,
		"env -C":   "env -C app claude -p go",
		"off PATH": "env PATH=/usr/bin:/bin claude -p go",
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, allowTouch)
			out := m.touchesAs("claude-preflight --strict --claude bin/claude app -- " + command)
			if out.Code != 0 || !m.Exists("marker") {
				t.Fatalf("the job did not get its rule: %+v", out)
			}
			lacks(t, out.Stdout+out.Stderr, "unproven-command")
		})
	}
}

func TestJobFlagsAndVariablesCountBehindAWrapper(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.touchesAs("claude-preflight app -- env CLAUDE_CONFIG_DIR=" + m.Root + "/other timeout 600 claude -p go")
		equal(t, m.Exists("marker"), true)
		equal(t, m.Exists(m.Config), false)
		holds(t, m.Read(m.Root+"/other/.claude.json"), "hasTrustDialogAccepted")

		out := m.touchesAs(`claude-preflight app -- nice sh -c 'claude -p go --setting-sources user'`)
		equal(t, out.Code, 1)
		holds(t, out.Stdout+out.Stderr, "[file-not-loaded]")
		m.touchesAs(`cd app && claude -p go --setting-sources user`)
		equal(t, m.Exists("marker"), false)
	})
}

func TestJobThatIsAnotherCommand(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.Write(m.Root+"/bin/job", "#!/bin/sh\nexec claude -p go\n")

		out := m.touchesAs("claude-preflight app -- timeout 600 job")
		holds(t, out.Stdout+out.Stderr, "cannot see how job starts claude", "job will start in "+m.Root+",")
		equal(t, out.Code == 0 && !m.Exists("marker") && !m.Exists("../marker"), true)

		out = m.touchesAs("cd app && claude-preflight --strict . -- job")
		holds(t, out.Stdout+out.Stderr, "[unproven-command]")
		equal(t, m.Exists("marker"), true)

		m.expect(0, "--dry-run . --claude-arg=--permission-mode=plan -- claude -p go", "will start without it")
		m.expect(0, "--dry-run --strict . --claude-arg=--permission-mode=plan -- claude -p go --permission-mode plan")

		out = m.touchesAs("claude-preflight app -- env -C tmp claude -p go")
		holds(t, out.Stdout+out.Stderr, "[starts-elsewhere]")
		equal(t, out.Code, 1)
	})
}

func TestJobThroughNpx(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/usr/bin/npx"); err != nil {
		t.Skip("npx is not in /usr/bin")
	}
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.Env = append(m.Env,
		"npm_config_offline=true", "npm_config_registry=http://127.0.0.1:1", "npm_config_update_notifier=false")
	m.expect(0, "--dry-run . -- npx -y @anthropic-ai/claude-code@latest -p go", "npx may fetch another release")

	const home = "node_modules/@anthropic-ai/claude-code"
	m.Write("package.json", `{"dependencies": {"@anthropic-ai/claude-code": "*"}}`)
	m.Write(home+"/package.json",
		`{"name": "@anthropic-ai/claude-code", "version": "`+builds[0].Version+`", "bin": {"claude": "claude"}}`)
	m.Sh("ln -s " + builds[0].Path + " " + home + "/claude")
	m.Sh("mkdir node_modules/.bin; ln -s ../@anthropic-ai/claude-code/claude node_modules/.bin")
	out := m.touchesAs("claude-preflight app -- npx --no -- @anthropic-ai/claude-code -p go")
	holds(t, out.Stdout+out.Stderr, "Claude Code "+builds[0].Version)
	lacks(t, out.Stdout+out.Stderr, "unproven-command")
	equal(t, m.Exists("marker"), true)
}

func TestJobFlagsAsOneString(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.Env = append(m.Env, `CLAUDE_PREFLIGHT_CLAUDE_ARG=--allowedTools "Bash(gh pr diff:*),Read" --max-turns 5`)
	var rules []string
	for _, rule := range m.finds(".").Rules {
		rules = append(rules, rule.Rule)
	}
	equal(t, rules[2:], []string{"Bash(gh pr diff:*)", "Read"})
	m.Env = append(m.Env, "CLAUDE_PREFLIGHT_CLAUDE_ARG=--max-turns 5 --setting-sources user")
	m.finds(".", "error file-not-loaded")
}

const nodeSDK = "node_modules/@anthropic-ai/claude-agent-sdk"

func nodeSDKClaude() string {
	return nodeSDK + "-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude"
}

func TestJobWithTheAgentSDK(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	own := m.Path(nodeSDKClaude())
	rig.Must(t, os.MkdirAll(filepath.Dir(own), 0o755))
	rig.Must(t, os.Symlink(newest().Path, own))

	m.Write(nodeSDK+"/package.json", `{"claudeCodeVersion": "`+m.version+`"}`)
	equal(t, m.finds(".").ClaudePath, m.Claude)
	m.Write(nodeSDK+"/package.json", `{"claudeCodeVersion": "2.1.1"}`)
	holds(t, m.finds(".", "warning sdk-mismatch").Findings[0].Message, "2.1.1,", m.version)
	equal(t, m.finds(". --claude "+own).ClaudePath, own)
	m.finds(". --claude claude")

	// The machine that runs the tests may have a claude in one of the usual places.
	m.isolate(`for dir in /usr/local/bin /opt/homebrew/bin; do [ ! -d $dir ] || mount -t tmpfs none $dir; done`)
	if m.Exists("/usr/bin/claude") || m.Exists("/home/linuxbrew/.linuxbrew/bin/claude") {
		t.Skip("this machine has a claude that would be found first")
	}
	m.Write(nodeSDK+"/package.json", `{"claudeCodeVersion": "`+m.version+`"}`)
	rig.Must(t, os.Remove(m.Claude))
	equal(t, m.finds(".").ClaudePath, own)

	rig.Must(t, os.Remove(own))
	m.Write(own, "#!/bin/sh\ntouch "+m.Dir+"/marker\n")
	m.Sh("git add node_modules")
	m.expect(3, ".", "the repository's own files")
	equal(t, m.Exists("marker"), false)
}

func TestJobWithAnOldAgentSDKLosesItsDefaultMode(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		install := func(path string) string {
			m.Sh("mkdir -p " + filepath.Dir(path) + "; ln -s " + m.Claude + " " + path)
			return path
		}
		m.Write(settingsFile, jobMode("acceptEdits", ""))
		// The SDK for Python passes no mode of its own.
		ofPython := install(".venv/lib/python3/site-packages/claude_agent_sdk/_bundled/claude")
		equal(t, m.finds(". --claude "+ofPython).Mode, "acceptEdits")

		own := install(nodeSDKClaude())
		if m.since(247) {
			equal(t, m.finds(". --claude "+own).Mode, "acceptEdits")
			return
		}
		equal(t, m.finds(". --claude "+own, "warning ineffective-mode").Mode, "default")
		m.finds(". --claude " + own + " --claude-arg=--permission-mode=acceptEdits")
	})
}

func TestJobInAWorktree(t *testing.T) {
	t.Parallel()
	const guarded = `{"permissions": {"allow": ["Bash(touch *)"]},%s "hooks": {"PreToolUse": [{"matcher": "Bash",
		"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/guard.sh"}]}]}}`
	onEachBuild(t, "", func(t *testing.T, m machine) {
		write := func(more string) { m.Write(settingsFile, strings.Replace(guarded, "%s", more, 1)) }
		isGuarded := func(name string) bool { return !m.Permits(bash("touch marker"), "go", "--worktree", name) }
		m.Write(settingsFile, allowTouch)
		m.Write(".gitignore", ".claude/worktrees\n")
		m.Sh("git add . && git commit -qm one && git clone -q --bare . ../origin.git")
		m.Sh("git remote add origin ../origin.git && git fetch -q")
		m.finds(". --claude-arg=--worktree")

		write("")
		m.Write("guard.sh", "#!/bin/sh\nif grep -q marker; then exit 2; fi\n")
		m.Sh("git add . && git commit -qm two")
		m.expect(3, ". --claude-arg=--worktree=a", "it will hold origin/", ".claude/settings.json, guard.sh")
		equal(t, isGuarded("a"), false)

		m.Sh("git push -q origin main")
		m.finds(". --claude-arg=--worktree=b")
		equal(t, isGuarded("b"), true)
		m.expect(3, ". --claude-arg=--worktree=a", "choose another name")

		write(`"worktree": {"baseRef": "head"},`)
		m.expect(3, ". --claude-arg=--worktree=c", "it will hold HEAD")
		m.Sh("git commit -qam three")
		m.finds(". --claude-arg=--worktree=c")
		m.expect(3, ". --claude-arg=--worktree=#12", "pull request")

		m.Sh("rm -rf .git")
		m.finds(". --claude-arg=--worktree", "error cannot-start")
		holds(t, m.startJob("--worktree").stderr, "in a git repository")
	})
}

// onTerminal runs a command line with a terminal for its streams, and returns what it wrote there.
func (m machine) onTerminal(line string) string {
	m.T.Helper()
	return m.Run("script", "-qc", line, "/dev/null").Stdout
}

func TestJobWithRedirectedOutputIsNoTerminalSession(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"file":        "claude-preflight . -- claude go >../out",
		"shell":       "claude-preflight . -- sh -c 'claude go >../out'",
		"nohup":       "claude-preflight . -- nohup claude go",
		"interactive": "claude-preflight . --interactive -- claude go | cat",
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			model := rig.NewModel(bash("touch marker"))
			defer model.Close()
			m.forTerminal()
			m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
			m.Write(settingsFile, `{"permissions": {"allow": ["Bash(*)"]}}`)

			// A terminal session would wait at its dialogs, and in auto mode would drop the rule.
			said := m.onTerminal(line)
			holds(t, said, "1 allow, 0 ask, 0 deny in effect", "permission mode default")
			lacks(t, said, "would-prompt", "reached its prompt")
			equal(t, m.Exists("marker"), true)
		})
	}
}

func TestJobBehindTini(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/usr/bin/tini"); err != nil {
		t.Skip("tini is not in /usr/bin")
	}
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	for _, command := range []string{"tini -s -- claude -p go", "tini -s claude -- -p go", "tini -s claude go"} {
		out := m.touchesAs("claude-preflight --strict app -- " + command)
		lacks(t, out.Stderr, "unproven-command")
		equal(t, m.Exists("marker"), true)
	}
	m.expect(1, ". -- tini -s claude -- -p go --setting-sources user", "[file-not-loaded]")

	out := m.touchesAs("claude-preflight app -- tini -s claude -p go")
	holds(t, out.Stderr, "warning: tini can take", "Not a valid option for -p")
	equal(t, m.Exists("marker"), false)
}

func TestJobOnATerminalHasItsRulesJudgedInItsMode(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"allow": ["Bash(*)"]}}`)
		m.Write(m.Config, `{"hasCompletedOnboarding": true}`)
		m.Env = append(m.Env, "ANTHROPIC_API_KEY=", "ANTHROPIC_AUTH_TOKEN=made-up", "TERM=xterm")
		equal(t, m.finds(".").Rules[0].Status, preflight.Active)

		// Claude stops at once at an option that it does not know.
		isAuto := m.since(300)
		said := strings.Join(strings.Fields(m.onTerminal("claude-preflight --format=json . -- claude --unknown")), "")
		equal(t, strings.Contains(said, `"mode":"auto"`), isAuto)
		equal(t, strings.Contains(said, `"status":"dropped"`), isAuto)

		log := m.Root + "/session.log"
		m.Sh(`(for i in $(seq 600); do grep -qs 'REPL mounted' ` + log + ` && break; sleep 0.1; done
			for i in $(seq 600); do [ -e ../ended ] && break; printf '\003'; sleep 0.1; done) |
			{ script -qc 'claude --debug-file ` + log + `' /dev/null >/dev/null; touch ../ended; } || true`)
		holds(t, m.Read(log), "REPL mounted")
		equal(t, strings.Contains(m.Read(log), "Ignoring dangerous permission Bash(*)"), isAuto)
	})
}
