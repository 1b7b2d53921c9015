package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

const (
	guardError   = "error hook-fails-open"
	guardWarning = "warning hook-fails-open"
)

// writeGroups puts the first group on line 2.
func (m machine) writeGroups(event string, groups []string) {
	m.Write(settingsFile, `{"hooks": {"`+event+`": [`+"\n"+strings.Join(groups, ",\n")+"\n]}}")
}

func TestAGuardsCommand(t *testing.T) {
	t.Parallel()
	const here, same = `"$CLAUDE_PROJECT_DIR"`, "="
	type guard struct {
		command, more string
		// found is the finding on this machine, and audited the one in an audit.
		found, audited string
		blocks         bool
	}
	cases := []guard{
		{command: here + "/guard", blocks: true},
		{command: "bash " + here + "/plain", blocks: true},
		{command: "cd " + here + " && ./guard", blocks: true},
		{command: "cat | " + here + "/guard 2>&1", blocks: true},
		{command: "./none || exit 2", blocks: true},
		{command: "command -v nosuch || exit 2; nosuch", blocks: true},
		{command: "on-path", blocks: true},
		{command: here + "/by-env", blocks: true},
		{command: here + "/by-env-s", blocks: true},
		{command: "${CLAUDE_PROJECT_DIR}/guard", more: `"args": [],`, blocks: true},
		{command: "bash on-path", blocks: true},
		{command: `echo "${none:-it's}"; exit 2`, blocks: true},
		{command: "timeout 60 " + here + `/gu\ard`, blocks: true},
		{command: "$NOT_SET/bin/sh -c 'exit 2'", blocks: true},
		{command: `OWN=` + here + `; "$OWN"/guard`, blocks: true},
		{command: `"$GIVEN"/on-path`, blocks: true},
		{command: here + "/bare", blocks: true},
		{command: here + "/crlf-perl", blocks: true},
		{command: here + "/answers || true", blocks: true},
		{command: `GIVEN=` + here + `; "$GIVEN"/guard`, blocks: true},
		{command: `for GIVEN in ` + here + `; do :; done; "$GIVEN"/guard`, blocks: true},
		{command: "bash " + here + "/marked-bash", blocks: true},
		{command: "bash " + here + "/branches"},

		{command: `"$GIVEN"/none`, found: guardError},
		{command: `bash "${GIVEN}/none"`, found: guardError},
		{command: `'$CLAUDE_PROJECT_DIR/guard'`, found: guardError, audited: same},
		{command: "bash " + here + "/crlf-branches", found: guardError, audited: same, blocks: true},
		{command: "bash " + here + "/crlf", found: guardWarning, audited: same, blocks: true},
		{command: here + "/marked-node", found: guardError, audited: same, blocks: true},
		{command: here + "/bare-python", found: guardError, audited: same, blocks: true},
		{command: "${CLAUDE_PROJECT_DIR}/bare", more: `"args": [],`, found: guardError, audited: same},
		{command: "timeout 60 " + here + "/none", found: guardError, audited: same},
		{command: here + `\guard`, found: guardError},
		{command: "${CLAUDE_PLUGIN_ROOT}/guard", found: guardError},
		{command: `bash "$CLAUDE_PROJECT_ROOT/guard"`, found: guardError},
		{command: here + "/none || true", found: guardWarning, audited: same},
		{command: "python3 " + here + "/none.py 2>/dev/null || exit 0", found: guardWarning, audited: same},
		{command: "terminal-notifier -message hello", found: guardWarning},
		{command: here + "/none", found: guardError, audited: same},
		{command: here + "/.claude", found: guardError, audited: same},
		{command: here + "/plain", found: guardError, audited: same},
		{command: here + "/crlf", found: guardError, audited: same},
		{command: here + "/crlf-option", found: guardError, audited: same},
		{command: "A=1 exec bash " + here + "/none.sh", found: guardError, audited: same},
		{command: "cd " + here + "/.claude && ./guard", found: guardError, audited: same},
		{command: "cat | bash -c ./none", found: guardError, audited: same},
		{command: `IN=$(cat); echo "$IN" | ` + here + "/none", found: guardError, audited: same},
		{command: "node " + here + "/none.js", found: guardError, audited: same},
		{command: here + "/built/guard", found: guardError},
		{command: "~/none", found: guardError},
		{command: "nosuch --check", found: guardError},
		{command: "sh guard", more: `"args": [],`, found: guardError},
		{command: here + "/no-interpreter", found: guardError},
		{command: here + "/no-env-program", found: guardError},
		{command: here + "/env-option", found: guardError},
		{command: "$CLAUDE_PROJECT_DIR/guard", found: guardError},
		{command: `C=$(nosuch -r .command); if [ -n "$C" ]; then exit 2; fi`, found: guardWarning},

		{command: "python3 " + here + "/none.py", found: guardError, audited: same, blocks: true},
		{command: "perl " + here + "/none.pl", found: guardError, audited: same, blocks: true},
		{command: `echo "open`, found: guardError, audited: same, blocks: true},

		{command: `echo "$CLAUDE_TOOL_INPUT" | grep -q touch && exit 2`, found: guardWarning, audited: same},
		{command: here + "/imagines", found: guardWarning, audited: same},
		{command: `grep -q touch && exit 2`, blocks: true},
	}
	if sh, _ := filepath.EvalSymlinks("/bin/sh"); filepath.Base(sh) == "dash" {
		cases = append(cases, guard{command: "[[ a == a ]] && exit 2", found: guardWarning},
			guard{command: here + "/marked-bash", found: guardWarning, audited: same})
	}
	onEachBuild(t, "", func(t *testing.T, m machine) {
		rig.Must(t, os.Rename(m.Dir, m.Dir+" two"))
		m.Dir += " two"
		for name, first := range map[string]string{
			"guard": "#!/bin/sh", "../bin/on-path": "#!/bin/sh", "plain": "", "crlf": "#!/bin/sh\r",
			"by-env": "#!/usr/bin/env bash", "by-env-s": "#!/usr/bin/env -S bash -e", "env-option": "#!/usr/bin/env bash -e",
			"no-interpreter": "#!/no/sh", "no-env-program": "#!/usr/bin/env nosuch",
			"answers":     "#!/bin/sh\necho '{\"decision\": \"block\"}'; exit",
			"crlf-option": "#!/bin/bash -e\r", "crlf-perl": "#!/usr/bin/perl -w\r",
			"imagines": "#!/bin/sh\n[ -n \"$CLAUDE_TOOL_INPUT\" ] || exit 0",
		} {
			m.Write(name, first+"\nexit 2\n")
		}
		m.Write(".gitignore", "built\n")
		const branches = "if false; then\n  exit 2\nfi\n"
		for name, text := range map[string]string{
			"bare": "exit 2\n", "bare-python": "import sys\nsys.exit(0)\n",
			"branches": branches, "crlf-branches": strings.ReplaceAll(branches, "\n", "\r\n"),
			"marked-bash": "\ufeff#!/bin/bash\nif [[ a == a ]]; then exit 2; fi\n",
			"marked-node": "\ufeff#!/usr/bin/env node\nprocess.exit(0)\n",
		} {
			m.Write(name, text)
			rig.Must(t, os.Chmod(m.Path(name), 0o700))
		}
		m.Env = append(m.Env, "GIVEN="+m.Root+"/bin")
		var groups []string
		var calls []rig.Call
		for i, c := range cases {
			const group = `{"hooks": [{"type": "command", "if": "Bash(touch %d)", %s "command": %q}]}`
			groups = append(groups, fmt.Sprintf(group, i, c.more, c.command))
			calls = append(calls, bash(fmt.Sprint("touch ", i)))
		}
		m.writeGroups("PreToolUse", groups)
		found, audited := m.findingsAt("."), m.findingsAt("audit")
		m.jobResults(calls, "--allowedTools=Bash")
		for i, c := range cases {
			agrees(t, c.command+" blocks", !m.Exists(fmt.Sprint(i)), c.blocks)
			agrees(t, c.command, found(settingsFile, i+2), c.found)
			agrees(t, c.command+" in an audit", audited(settingsFile, i+2), strings.Replace(c.audited, same, c.found, 1))
		}
	})
}

func TestAGuardsMatcherAndCondition(t *testing.T) {
	t.Parallel()
	// The job calls Bash and mcp__db__ping. A case with no finding has to fire, and no other may.
	cases := []struct{ matcher, condition, found string }{
		{"", "", ""}, {"*", "", ""}, {"Edit|Bash", "", ""}, {"Edit, Bash", "", ""}, {"Bash(.*)", "", ""},
		{"Bash(touch a)|Bash", "", ""}, {"Bash*", "", ""},
		{"(?i:bash)", "", ""}, {"^(?!Read)", "", ""}, {"Bash|[^]x", "", ""},
		{"mcp__db__.*", "", ""}, {"mcp__db__*", "", ""}, {"mcp__db__ping", "", ""},
		{"bash", "", guardError}, {"^bash$", "", guardError}, {"Bash Edit", "", guardError},
		{"Bash(touch *)", "", guardError}, {"Bash(*)", "", guardError}, {"Bash(touch a)|Edit", "", guardError},
		{"Bash|(", "", guardError}, {"Bash|*", "", guardError}, {"(?i)bash", "", guardError},
		{"mcp__db", "", guardError}, {"mcp__db__", "", guardError}, {"mcp__", "", guardError},
		{`tool == "Bash"`, "", guardError}, {`tool == "Bash" && command matches "(a|b)"`, "", guardError},
		{"/Bash/", "", guardError}, {"Bash:touch", "", guardError}, {"Bash:*.ts", "", guardError},
		{"Bash:*", "", ""}, {`tool == "Bash" || tool == "Edit"`, "", ""}, {"Bash( .*)?", "", ""},

		{"Bash", "Bash(touch *)", ""}, {"Bash", "Bash(touch:*)", ""}, {"", "Bash", ""}, {"Bash", "Bash()", ""},
		{"", "mcp__db__ping", ""},
		{"Bash", "Bash(touch *)|Bash(rm *)", guardError}, {"Bash", "Bash(rm *) || Bash(touch *)", guardError},
		{"Bash", "Bash(touch *), Edit(a)", guardError}, {"Bash", "touch *", guardError},
		{"Bash", "bash(touch *)", guardError}, {"Bash", "Bash(touch *", guardError}, {"Bash", "Bash|Edit", guardError},
		{"Bash", "*", guardError}, {"", "mcp__db", guardError}, {"", "mcp__db__*", guardError},
		{"Edit|Write", "Bash(touch *)", guardError}, {"Bash", "Bash(touch *|rm *)", guardWarning},
	}
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.installServer()
		m.Write(".mcp.json", `{"mcpServers": {"db": {"command": "server"}}}`)
		var groups []string
		for i, c := range cases {
			const group = `{"matcher": %q, "hooks": [{"type": "command", "if": %q, "command": "touch fired%d"}]}`
			groups = append(groups, fmt.Sprintf(group, c.matcher, c.condition, i))
		}
		m.writeGroups("PreToolUse", groups)
		found := m.findingsAt(".")
		m.jobResults([]rig.Call{bash("touch a"), ping("db")}, "--allowedTools=Bash,mcp__db")
		for i, c := range cases {
			agrees(t, fmt.Sprint(c, " fires"), m.Exists(fmt.Sprint("fired", i)), c.found == "")
			agrees(t, fmt.Sprint(c), found(settingsFile, i+2), c.found)
		}
	})
}

func TestAGuardWithARelativePathEndsAtACd(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("guard", "#!/bin/sh\nexit 2\n")
		m.Write("sub/keep", "")
		m.writeGroups("PreToolUse", []string{
			`{"hooks": [{"type": "command", "if": "Bash(touch a*)", "command": "./guard"}]}`,
			`{"hooks": [{"type": "command", "if": "Bash(touch b*)", "command": "\"$CLAUDE_PROJECT_DIR\"/guard"}]}`,
		})
		equal(t, m.finds(".", guardWarning).Findings[0].Line, 2)
		m.jobResults([]rig.Call{bash("touch a"), bash("cd sub"), bash("touch a"), bash("touch b")}, "--allowedTools=Bash")
		equal(t, []bool{m.Exists("a"), m.Exists("sub/a"), m.Exists("sub/b")}, []bool{false, true, false})
	})
}

func TestAGuardThatTheSessionInstallsIsNoError(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("guard", "#!/bin/sh\nexit 2\n")
		m.Write(settingsFile, `{"hooks": {
			"SessionStart": [{"hooks": [{"type": "command", "command": "install guard ../bin/late"}]}],
			"PreToolUse": [{"hooks": [{"type": "command", "command": "late"}]}]}}`)
		m.finds(".", guardWarning)
		equal(t, m.isGuarded(), true)
	})
}

func TestAGuardOnThePathOfAnUnknownCommandIsNoError(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write("../tools/guard", "#!/bin/sh\nexit 2\n")
	m.Write("job", "#!/bin/sh\nPATH=$PATH:"+m.Root+"/tools; guard; echo status $?\n")
	m.writeGroups("PreToolUse", []string{`{"hooks": [{"type": "command", "command": "guard"}]}`})
	m.finds(".", guardError)
	m.expect(0, ". -- ./job", "this guard may not work", "status 2")
}

func TestAGuardOnThePathOfAShellPrefixIsNoError(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("../tools/guard", "#!/bin/sh\nexit 2\n")
		m.Write("../prefix", "#!/bin/sh\nPATH=$PATH:"+m.Root+"/tools exec bash -c \"$1\"\n")
		m.writeGroups("PreToolUse", []string{`{"hooks": [{"type": "command", "command": "guard"}]}`})
		m.Env = append(m.Env, "CLAUDE_CODE_SHELL_PREFIX="+m.Root+"/prefix")
		m.finds(".", guardWarning)
		holds(t, string(m.jobResults([]rig.Call{bash("touch a")}, "--allowedTools=Bash")[0].Content), "PreToolUse")
	})
}

func TestAShellPrefixThatCannotStart(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, "{}")
		m.Env = append(m.Env, "CLAUDE_CODE_SHELL_PREFIX="+m.Root+"/prefix")
		m.finds(".", "warning hook-broken")
		m.Write(settingsFile, "{"+blockingGuard+"}")
		m.finds("audit")
		m.finds(".", guardError)
		holds(t, string(m.jobResults([]rig.Call{bash("touch a")}, "--allowedTools=Bash")[0].Content), "Exit code 127")

		m.Env = append(m.Env, "CLAUDE_CODE_SHELL_PREFIX=bash -c")
		m.finds(".")
		holds(t, string(m.jobResults([]rig.Call{bash("touch a")}, "--allowedTools=Bash")[0].Content), "PreToolUse")
	})
}

func TestAGuardForPowerShell(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		// Many machines have a pwsh in /usr/bin.
		m.Sh("for name in sh bash env git touch; do ln -s $(command -v $name) ../bin; done")
		m.Env = append(m.Env, "PATH="+m.Root+"/bin")
		const group = `{"hooks": [{"type": "command", "shell": "powershell", "command": "exit 2"}]}`
		m.writeGroups("PreToolUse", []string{group, `{"hooks": [{"type": "command", "command": "exit 2"}]}`})
		m.finds(".", guardWarning)
		m.writeGroups("PreToolUse", []string{group})
		m.finds("audit")
		m.finds(".", guardError)
		equal(t, m.isGuarded(), false)

		m.Write("../bin/pwsh", "#!/bin/sh\nexit 2\n")
		m.finds(".")
		equal(t, m.isGuarded(), true)
	})
}

func TestAGuardInAFileThatClaudeDoesNotRead(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, "{}")
		m.Write(".claude/hooks.json", "{"+blockingGuard+"}")
		m.Write(".claude/hooks/hooks.json", "{"+blockingGuard+"}")
		m.finds(".", guardWarning, guardWarning)
		equal(t, m.isGuarded(), false)
		m.Write(settingsFile, "{"+blockingGuard+"}")
		m.finds(".")
	})
}

func TestTheCureForAGuardsPath(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Env = append(m.Env, "TOOLS=/no/private")
	for command, cure := range map[string]string{
		`'$CLAUDE_PROJECT_DIR/guard'`: "double quotes", `"~/guard"`: `"$HOME"`, `"$TOOLS"/guard`: "Add $TOOLS/guard,",
	} {
		m.writeGroups("PreToolUse", []string{fmt.Sprintf(`{"hooks": [{"type": "command", "command": %q}]}`, command)})
		holds(t, m.finds(".", guardError).Findings[0].Fix, cure)
	}
}

func TestAHookOfAnotherEvent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("notify", "#!/bin/sh\ntouch $1\n")
		m.writeGroups("Stop", []string{
			`{"hooks": [{"type": "command", "command": "./notify a"}]}`,
			`{"hooks": [{"type": "command", "command": "./optional || true"}]}`,
			`{"hooks": [{"type": "command", "command": "./notify.sh b"}]}`,
			`{"hooks": [{"type": "command", "if": "Bash", "command": "./notify c"}]}`,
		})
		m.finds(".", "warning hook-broken", "warning hook-broken")
		m.isGuarded()
		equal(t, []bool{m.Exists("a"), m.Exists("b"), m.Exists("c")}, []bool{true, false, false})

		m.writeGroups("UserPromptSubmit", []string{`{"hooks": [{"type": "command", "command": "python3 none.py"}]}`})
		m.finds(".", "error hook-broken")
		// It ends well although no model listens.
		equal(t, m.Run("env", "CLAUDE_CODE_MAX_RETRIES=0", m.Claude, "-p", "go").Code, 0)
	})
}

func TestHooksThatAreSwitchedOff(t *testing.T) {
	t.Parallel()
	const off, on = `"disableAllHooks": true`, `"disableAllHooks": false`
	for name, c := range map[string]struct {
		user, project, local, env string
		args                      []string
		// offSince is the first release with the guard off, or 0 if it stays on.
		offSince int
	}{
		"by the project":          {project: off, offSince: 1},
		"by the user":             {user: off, offSince: 1},
		"by --settings":           {args: []string{`--settings={"disableAllHooks":true}`}, offSince: 1},
		"the user beats project":  {user: off, project: on, offSince: 358},
		"local beats both":        {user: off, project: off, local: on},
		"the cure for the user's": {user: off, args: []string{`--settings={"disableAllHooks":false}`}},
		"by --bare":               {args: []string{"--bare"}, offSince: 1},
		"by --safe-mode":          {args: []string{"--safe-mode"}, offSince: 1},
		"by a variable":           {env: "CLAUDE_CODE_SIMPLE=1", offSince: 1},
		"by the user's env":       {user: `"env": {"CLAUDE_CODE_SAFE_MODE": "true"}`, offSince: 1},
		"not by project env or 0": {project: `"env": {"CLAUDE_CODE_SIMPLE": "1"}`, env: "CLAUDE_CODE_SAFE_MODE=0"},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write("~/.claude/settings.json", "{"+c.user+"}")
			m.Write(settingsFile, "{"+strings.TrimPrefix(c.project+","+blockingGuard, ",")+"}")
			m.Write(localFile, "{"+c.local+"}")
			m.Env = append(m.Env, cmp.Or(c.env, "UNUSED="))
			isOff := c.offSince > 0 && m.since(c.offSince)
			var want []string
			if isOff {
				want = []string{"error hooks-disabled"}
			}
			m.finds("."+asClaudeArgs(c.args), want...)
			equal(t, m.isGuarded(c.args...), !isOff)
		})
	}
	t.Run("what counts", func(t *testing.T) {
		t.Parallel()
		m := onNewest(t)
		m.Write(settingsFile, "{"+off+"}")
		m.finds(".")
		m.Write(settingsFile, "{"+off+","+strings.Replace(blockingGuard, "Pre", "Post", 1)+"}")
		m.finds("audit", "warning hooks-disabled")
		m.writePlugin(".claude/skills/guard")
		m.finds("audit", "error hooks-disabled")

		m.Write(settingsFile, "{"+blockingGuard+"}")
		m.Write("~/.claude/settings.json", "{"+off+"}")
		m.Env = append(m.Env, "CLAUDE_CODE_SIMPLE=1")
		m.finds("audit")
	})
}
