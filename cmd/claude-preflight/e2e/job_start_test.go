package e2e

import (
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

func TestJobReadsOnlyItsLastSettingsFlag(t *testing.T) {
	t.Parallel()
	const denies = `{"permissions": {"deny": ["Bash(touch *)"]}}`
	for name, c := range map[string]struct {
		first, last, found string
		isGuarded          bool
	}{
		"deny":     {denies, "{}", "error duplicate-key", false},
		"guard":    {"{" + blockingGuard + "}", "{}", "error duplicate-key", false},
		"other":    {`{"model": "sonnet"}`, denies, "warning duplicate-key", true},
		"the same": {denies, denies, "", true},
		"empty":    {"{}", denies, "", true},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, "{}")
			m.Write("a.json", c.first)
			m.Write("b.json", c.last)
			args := []string{"--settings=a.json", "--settings=b.json"}
			m.finds("."+asClaudeArgs(args), c.found)
			equal(t, m.isGuarded(args...), c.isGuarded)
		})
	}
}

func TestJobThatStartsMinimalInAHiddenWay(t *testing.T) {
	t.Parallel()
	const off = "error hooks-disabled"
	for name, c := range map[string]struct{ config, user, env, flags, found string }{
		"config":      {config: `"SOME_API_KEY": "x", "CLAUDE_CODE_SIMPLE": 1`, found: off},
		"own CAs":     {config: `"CLAUDE_CODE_SAFE_MODE": "1"`, env: "NODE_EXTRA_CA_CERTS=/dev/null", found: off},
		"config wins": {config: `"CLAUDE_CODE_SIMPLE": "0"`, env: "CLAUDE_CODE_SIMPLE=1"},
		"user wins":   {config: `"CLAUDE_CODE_SIMPLE": "1"`, user: `"CLAUDE_CODE_SIMPLE": "0"`},
		"bare value":  {flags: "--append-system-prompt --bare", found: off},
		"safe value":  {flags: "--append-system-prompt --safe-mode", found: off},
		"attached":    {flags: "--append-system-prompt=--bare"},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, "{"+blockingGuard+"}")
			m.Write(m.Config, `{"env": {`+c.config+`}}`)
			m.Write("~/.claude/settings.json", `{"env": {`+c.user+`}}`)
			m.Env = append(m.Env, strings.Fields(c.env)...)
			args := strings.Fields(c.flags)
			found := m.finds("."+asClaudeArgs(args), c.found).Findings
			equal(t, m.isGuarded(args...), c.found == "")
			if c.found != "" && c.config != "" {
				holds(t, found[0].Fix, m.Config)
			}
		})
	}
}

func TestJobBehindBashEnv(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"allow": ["Bash(touch *)"]}, `+blockingGuard+"}")
		m.Write("../start", "export CLAUDE_CODE_SIMPLE=1\n")
		m.Env = append(m.Env, "BASH_ENV="+m.Root+"/start")
		holds(t, m.touchesAs("claude-preflight app -- bash -c 'claude -p go'").Stderr, "the file in BASH_ENV")
		equal(t, m.Exists("marker"), true)
		lacks(t, m.touchesAs("claude-preflight app -- env -u BASH_ENV bash -c 'claude -p go'").Stderr, "BASH_ENV")
		equal(t, m.Exists("marker"), false)
	})
}

func TestJobWhosePromptToolIsAbsent(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]string{
		"no server":    "--permission-prompt-tool=mcp__desk__ok",
		"no MCP tool":  "--permission-prompt-tool=ping",
		"switched off": "--permission-prompt-tool=mcp__db__ping --strict-mcp-config",
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			model := rig.NewModel(bash("touch marker"))
			defer model.Close()
			m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
			m.installServer()
			m.Write(settingsFile, allowTouch)
			m.Write(".mcp.json", oneServer)
			m.finds(". --claude-arg=--permission-prompt-tool=stdio")

			args := strings.Fields(flags)
			m.expect(1, "."+asClaudeArgs(args), "will not find the --permission-prompt-tool", "[cannot-start]")
			out := m.Run(append([]string{m.Claude, "-p", "go"}, args...)...)
			equal(t, out.Code, 1)
			holds(t, out.Stderr, "(passed via --permission-prompt-tool) not found")
		})
	}
}

func TestJobInASparseWorktree(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ paths, missing string }{
		"no script":   {`"src", ".claude"`, "tools/guard.sh"},
		"no settings": {`"tools"`, settingsFile},
		"both":        {`"tools/", ".claude"`, ""},
		"below them":  {`"tools/more", ".claude/more"`, ""},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"worktree": {"sparsePaths": [`+c.paths+`]}, "hooks": {"PreToolUse": [
				{"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/tools/guard.sh"}]}]}}`)
			m.Write("tools/guard.sh", "#!/bin/sh\nexit 2\n")
			m.Sh("git add . && git commit -qm one")
			if c.missing == "" {
				m.finds(". --claude-arg=--worktree=a")
			} else {
				m.expect(3, ". --claude-arg=--worktree=a", "sparsePaths leaves out "+c.missing)
			}
			equal(t, m.isGuarded("--worktree=a"), c.missing == "")
		})
	}
}

func TestJobWithAWorktreeNameThatClaudeRefuses(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.Sh("git add . && git commit -qm one")
		for _, name := range []string{"a:b", "a//b", strings.Repeat("a", 65)} {
			m.finds(". --claude-arg=--worktree="+name, "error cannot-start")
			holds(t, m.startJob("--worktree="+name).stderr, "Invalid worktree name")
		}
		longest := "--worktree=Fix/a_1.-" + strings.Repeat("a", 55)
		m.finds(". --claude-arg=" + longest)
		equal(t, m.startJob(longest).Mode, "default")
	})
}

func TestJobWhoseToolIsMisnamed(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		for _, flag := range []string{"--tools=bash,read", "--tools=Bash(touch:*)"} {
			holds(t, m.finds(". --claude-arg="+flag, "warning absent-tool").Findings[0].Fix, "Write just Bash there")
			equal(t, len(m.startJob(flag).Tools), 0)
		}
	})
}
