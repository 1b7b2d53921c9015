package e2e

import (
	"regexp"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// fakeOnTerminal runs the script where the machine's claude is started on a terminal.
func (m machine) fakeOnTerminal(script string) {
	m.fake(`[ -t 0 ] || exec $real "$@"; ` + script)
}

func TestTerminalProofRunsAndWritesNothing(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		model := rig.NewModel()
		defer model.Close()
		m.forTerminal()
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL, "PATH=.:"+m.Root+"/bin:/usr/bin:/bin")
		for _, name := range []string{"mark", "git", "rg", "npm", "bash"} {
			m.Write(name, "#!/bin/sh\necho $0 >>"+m.Root+"/marker\n")
		}
		marked := strings.NewReplacer("MARK", `{"type": "command", "command": "`+m.Path("mark")+`"}`, "DIR", m.Dir).Replace
		m.Write(settingsFile, marked(`{"permissions": {"allow": ["Bash(touch *)"]}, "statusLine": MARK,
			"apiKeyHelper": "DIR/mark", "fileSuggestion": MARK, "hooks": {"SessionStart": [{"hooks": [MARK]}]},
			"env": {"PATH": "DIR:/usr/bin", "BASH_ENV": "DIR/mark"}}`))
		m.Write(terminalUserFile, marked(`{"statusLine": MARK, "hooks": {"SessionEnd": [{"hooks": [MARK]}]}}`))
		m.Write(".mcp.json", marked(`{"mcpServers": {"db": {"command": "DIR/mark"}}}`))
		m.Sh("/usr/bin/git add -A; /usr/bin/git config core.fsmonitor " + m.Path("mark"))
		m.expect(0, "trust --accept=mcp "+terminalReady)
		m.expect(0, "check") // Claude's first start leaves its bookkeeping.

		// Claude asks gsettings about animations, and that keeps a cache.
		const state = "find ~ . $TMPDIR -type f ! -path '*/dconf/*' -exec cksum {} + | sort"
		before := m.Sh(state)
		equal(t, m.report("check", "--interactive").Workspaces[0].ReachedPrompt, true)
		equal(t, m.Sh(state), before)
		equal(t, m.Exists(m.Root+"/marker"), false)
		equal(t, model.Requests(), 0)

		m.worksUnattended()
		equal(t, m.Exists(m.Root+"/marker"), true) // The markers do work.
	})
}

func TestTerminalProofSeesADialogWhoseKeyHasChanged(t *testing.T) {
	t.Parallel()
	for key, screen := range map[string]string{
		"customApiKeyResponses":   "Do you want to use this API key?",
		"hasTrustDialogAccepted":  "folder",
		"hasCompletedOnboarding":  "Welcome to Claude Code",
		"hasSeenAutoDefaultNudge": "Make auto mode your default",
	} {
		onEachBuild(t, key, func(t *testing.T, m machine) {
			if key == "hasSeenAutoDefaultNudge" && !m.since(358) {
				return
			}
			m.forTerminal()
			m.Write(terminalUserFile, `{"permissions": {"defaultMode": "plan"}}`)
			m.fakeOnTerminal(`sed -i s/` + key + `/renamed/ $CLAUDE_CONFIG_DIR/.claude.json; exec $real "$@"`)
			out := m.expect(3, terminalReady+" -v -- touch ran", screen)
			lacks(t, out.Stdout+out.Stderr, "QRSTUV", "\x1b")
			equal(t, m.Exists("ran"), false)
		})
	}
}

func TestTerminalProofIsNoPassWithoutThePrompt(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`printf '::error::a\033[3Cb \033]0;title\007'; exit 0`: "| ::error::a   b\n",
		"echo $ANTHROPIC_API_KEY gone; exit 1":                 "| … gone\n",
		"sleep 600 & echo $! >~/child; echo busy; wait":        "did not reach its prompt within 8s",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.forTerminal()
			m.fakeOnTerminal(script)
			out := m.expect(3, terminalReady+" --timeout=8s", want)
			lacks(t, out.Stdout+out.Stderr, "QRSTUV", "\x1b", "\n::")
			lacks(t, m.Sh("ls -A $TMPDIR"), "claude-preflight")
			if m.Exists("~/child") {
				eventually(t, "the child ends", m.childIsGone)
			}
		})
	}
}

func TestTerminalWithAPersonGetsNotesAndNoAnswers(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.forTerminal()
	m.fake(`[ "$1" = hello ] || exec $real "$@"; echo the job ran`)
	holds(t, m.onTerminal("claude-preflight . -- claude hello"), "note", "[would-prompt]", "the job ran")
	lacks(t, m.Read(m.Config), "hasCompletedOnboarding", "customApiKeyResponses")
}

// TestTerminalRecipe runs the manual's script as it stands.
func TestTerminalRecipe(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		if m.Run("/bin/sh", "-c", "command -v tmux").Code != 0 {
			t.Skip("tmux is not installed")
		}
		model := rig.NewModel(bash("touch made"))
		defer model.Close()
		m.forTerminal()
		m.Write(".mcp.json", terminalServer)
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL, "TMUX_TMPDIR="+m.Tmp)
		page := m.Read(rig.Checkout() + "/docs/provisioning.md")
		recipe := regexp.MustCompile("(?s)```sh\n(#!/bin/sh\n[^`]*tmux.*?)```").FindStringSubmatch(page)
		m.Write("../start-agent", recipe[1])

		t.Cleanup(func() {
			// The session writes to the home as it ends, so the home has to outlast it.
			m.Run("/bin/sh", "-c", `pid=$(tmux -L agent list-panes -F '#{pane_pid}'); tmux -L agent kill-server
				while grep -qs '^State:.[^Z]' /proc/${pid:-none}/status; do sleep 0.1; done`)
		})
		holds(t, m.Sh("../start-agent . 'Run the tests'"), "PREFLIGHT OK")
		eventually(t, "the session makes its call", func() bool { return m.Exists("made") })
	})
}
