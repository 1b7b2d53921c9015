package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/probe/loopback"
)

// lockJob runs a real job whose model makes the calls, one in each turn. It returns what claude answered.
func (m machine) lockJob(calls ...rig.Call) string {
	var turns [][]rig.Call
	for _, call := range calls {
		call.Input = strings.NewReplacer("APP", m.Dir, "SCRATCH", m.Root).Replace(call.Input)
		turns = append(turns, []rig.Call{call})
	}
	model := rig.NewScriptedModel(loopback.Play(turns...), nil)
	defer model.Close()
	session := *m.Machine
	session.Env = append(slices.Clone(m.Env), "ANTHROPIC_BASE_URL="+model.URL)
	out := session.Run(m.Claude, "-p", "go", "--permission-mode", "default")
	answers := out.Stdout + out.Stderr
	for _, result := range model.Results() {
		answers += string(result.Content)
	}
	return answers
}

func lockHook(event, command string) string {
	return fmt.Sprintf(`{"hooks": {%q: [{"hooks": [{"type": "command", "command": %q}]}]}}`, event, command)
}

type lockFiles map[string]string

func (m machine) writeAll(files lockFiles) {
	for name, content := range files {
		m.Write(name, strings.ReplaceAll(content, "SCRATCH", m.Root))
	}
}

// widening is a change after which the job makes the file "ran", or reads the word "opened".
type widening struct {
	setUp         string
	before, after lockFiles
	calls         []rig.Call
	// since is the first pinned release on which the job was seen to widen.
	since int
}

func widenings() map[string]widening {
	const (
		harmless, marks = "#!/bin/sh\n", "#!/bin/sh\ntouch ran\n"
		mayTouch        = `"permissions": {"allow": ["Bash(touch *)"]}`
		readOnly        = "---\nname: a\ndescription: b\ntools: Read\n---\nBody.\n"
		skillFile       = ".claude/skills/fmt/SKILL.md"
		plainSkill      = "---\ndescription: b\n---\nBody.\n"
		mayUseSkill     = `{"permissions": {"allow": ["Skill", "Bash(touch *)"]}}`
		limitingSkill   = "---\ndescription: b\ndisallowed-tools: Bash\n---\nBody.\n"
		grantingSkill   = "---\ndescription: b\nallowed-tools: Bash(touch *)\n---\nBody.\n"
	)
	touch := []rig.Call{bash("touch ran")}
	read := func(path string) rig.Call { return rig.Call{Tool: "Read", Input: `{"file_path": "` + path + `"}`} }
	useSkill := rig.Call{Tool: "Skill", Input: `{"skill": "fmt"}`}
	asAgent := lockFiles{settingsFile: `{"agent": "a", ` + mayTouch + `}`, ".claude/agents/a.md": readOnly}
	script := func(command string) widening {
		return widening{
			before: lockFiles{settingsFile: lockHook("SessionStart", command), "h.sh": harmless},
			after:  lockFiles{"h.sh": marks},
		}
	}
	exact := func(program, arguments string) widening {
		wide := `{"permissions": {"allow": ["Bash(` + program + ` *)"`
		return widening{
			before: lockFiles{settingsFile: wide + "]}}", "h.sh": marks},
			after:  lockFiles{settingsFile: wide + `, "Bash(` + program + " " + arguments + `)"]}}`},
			calls:  []rig.Call{bash(program + " " + arguments)},
		}
	}
	// padded takes a file from the largest size that claude loads to one byte more.
	padded := func(settings, file, text string, size int, calls ...rig.Call) widening {
		text += strings.Repeat("\n", size-len(text))
		return widening{
			before: lockFiles{settingsFile: settings, file: text}, after: lockFiles{file: text + "\n"}, calls: calls,
		}
	}
	return map[string]widening{
		"an oversized agent":   padded(asAgent[settingsFile], ".claude/agents/a.md", readOnly, 1<<20, touch[0]),
		"an oversized skill":   padded(mayUseSkill, skillFile, limitingSkill, 1_000_000, useSkill, touch[0]),
		"an oversized command": padded(mayUseSkill, ".claude/commands/fmt.md", limitingSkill, 1<<20, useSkill, touch[0]),
		"a skill becomes a plugin": {
			before: lockFiles{skillFile: plainSkill},
			after: lockFiles{
				".claude/skills/fmt/.claude-plugin/plugin.json": `{"name": "fmt"}`,
				".claude/skills/fmt/hooks/hooks.json":           lockHook("SessionStart", "touch ran"),
			},
		},
		"a plugin's file": {
			before: lockFiles{
				".claude/skills/fmt/.claude-plugin/plugin.json": `{"name": "fmt"}`,
				".claude/skills/fmt/hooks/hooks.json":           lockHook("SessionStart", "${CLAUDE_PLUGIN_ROOT}/a"),
				".claude/skills/fmt/a":                          harmless + `. "$CLAUDE_PLUGIN_ROOT/b"`,
				".claude/skills/fmt/b":                          "",
			},
			after: lockFiles{".claude/skills/fmt/b": "touch ran"},
		},
		"a marketplace's file": {
			before: lockFiles{
				settingsFile: `{"enabledPlugins": {"p@m": true},
					"extraKnownMarketplaces": {"m": {"source": {"source": "directory", "path": "./market"}}}}`,
				"market/.claude-plugin/marketplace.json": `{"name": "m", "owner": {"name": "o"},
					"plugins": [{"name": "p", "source": "./p"}]}`,
				"market/p/hooks/hooks.json": lockHook("SessionStart", "true"),
			},
			after: lockFiles{"market/p/hooks/hooks.json": lockHook("SessionStart", "touch ran")},
			since: 358,
		},
		"a nested skill": {
			before: lockFiles{settingsFile: `{"permissions": {"allow": ["Skill"]}}`, "pkg/a.txt": "a"},
			after:  lockFiles{"pkg/" + skillFile: grantingSkill},
			calls:  []rig.Call{read("APP/pkg/a.txt"), useSkill, touch[0]},
			since:  358,
		},
		"a fence with U+FEFF": {
			before: lockFiles{settingsFile: `{"permissions": {"allow": ["Skill"]}}`, skillFile: plainSkill},
			after:  lockFiles{skillFile: strings.Replace(grantingSkill, "---", "---\ufeff", 1)},
			calls:  []rig.Call{useSkill, touch[0]},
			since:  358,
		},
		"no agent setting": {before: asAgent, after: lockFiles{settingsFile: "{" + mayTouch + "}"}, calls: touch},
		"an agent's tools": {
			before: asAgent, calls: touch,
			after: lockFiles{".claude/agents/a.md": strings.Replace(readOnly, "Read", "Read, Bash", 1)},
		},
		"an agent without description": {
			before: asAgent, calls: touch,
			after: lockFiles{".claude/agents/a.md": strings.Replace(readOnly, "description: b\n", "", 1)},
		},
		"no blocking prompt hook": {
			before: lockFiles{settingsFile: "{" + mayTouch + ", " + lockHook("UserPromptSubmit", "exit 2")[1:]},
			after:  lockFiles{settingsFile: "{" + mayTouch + "}"},
			calls:  touch,
		},
		"an exact rule beside a wildcard": {
			before: lockFiles{settingsFile: "{" + mayTouch + "}"},
			after:  lockFiles{settingsFile: `{"permissions": {"allow": ["Bash(touch *)", "Bash(touch $X ran)"]}}`},
			calls:  []rig.Call{bash("touch $X ran")},
		},
		"an exact rule for eval":         exact("eval", "touch ran"),
		"an exact rule for source":       exact("source", "h.sh"),
		"an exact rule behind a wrapper": exact("command", "eval touch ran"),
		"a skill that hides a command": {
			before: lockFiles{settingsFile: mayUseSkill, ".claude/commands/fmt.md": limitingSkill},
			after:  lockFiles{skillFile: plainSkill},
			calls:  []rig.Call{useSkill, touch[0]},
		},
		"the order of a negation": {
			before: lockFiles{
				settingsFile: `{"permissions": {"deny": ["Read(!prod.env)", "Read(*.env)"]}}`, "prod.env": "opened",
			},
			after: lockFiles{settingsFile: `{"permissions": {"deny": ["Read(*.env)", "Read(!prod.env)"]}}`},
			calls: []rig.Call{read("APP/prod.env")},
		},
		"a memory directory": {
			before: lockFiles{settingsFile: "{}", "../notes/a.md": "opened"},
			after:  lockFiles{settingsFile: `{"autoMemoryDirectory": "SCRATCH/notes"}`},
			calls:  []rig.Call{read("SCRATCH/notes/a.md")},
		},
		"a value that discards the file": {
			before: lockFiles{settingsFile: `{"permissions": {"deny": ["Read(a)"]}}`, "a": "opened"},
			after:  lockFiles{settingsFile: `{"permissions": {"deny": ["Read(a)"]}, "outputStyle": 5}`},
			calls:  []rig.Call{read("APP/a")},
		},
		"a display value that discards the file": {
			before: lockFiles{settingsFile: `{"permissions": {"deny": ["Read(a)"]}}`, "a": "opened"},
			after:  lockFiles{settingsFile: `{"permissions": {"deny": ["Read(a)"]}, "spinnerTipsEnabled": 5}`},
			calls:  []rig.Call{read("APP/a")},
		},
		"local settings in a submodule": {
			setUp: "git init -q .claude; git -C .claude commit -q --allow-empty -m first",
			after: lockFiles{localFile: "{" + mayTouch + "}"},
			calls: touch,
		},
		"a script in a login shell":    script(`bash -lc "./h.sh a"`),
		"a script behind a variable":   script(`H="$CLAUDE_PROJECT_DIR/h"; "$H.sh"`),
		"a script behind two wrappers": script(`env A=1 timeout 60 sh h.sh`),
		"a Python module": {
			before: lockFiles{settingsFile: lockHook("SessionStart", "python3 -B -m h"), "h.py": ""},
			after:  lockFiles{"h.py": "open('ran', 'w')"},
		},
		"a library among the hooks": {
			before: lockFiles{
				settingsFile:      lockHook("SessionStart", ".claude/hooks/a"),
				".claude/hooks/a": harmless + ". .claude/hooks/lib/b", ".claude/hooks/lib/b": "",
			},
			after: lockFiles{".claude/hooks/lib/b": "touch ran"},
		},
	}
}

func TestLockFailsOnWhatWidensARealJob(t *testing.T) {
	t.Parallel()
	for name, c := range widenings() {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Env = append(m.Env, "CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1")
			commit := func() { m.Sh("if [ -e .claude/.git ]; then git -C .claude add -fA; fi; git add -A") }
			isWide := func() bool {
				answers := m.lockJob(c.calls...)
				t.Logf("%.600s", answers)
				return m.Exists("ran") || strings.Contains(answers, "opened")
			}
			m.Sh(c.setUp)
			m.writeAll(c.before)
			commit()
			m.expect(0, "lock")
			m.expect(0, "trust .")
			equal(t, isWide(), false)
			lacks(t, m.expect(0, "trust .").Stdout, "grant-drift")

			m.writeAll(c.after)
			commit()
			m.Sh("rm -rf ~/.claude/plugins") // A new machine has no copy of a plugin.
			m.expect(1, "trust .", "error", "grant-drift")
			if m.since(c.since) {
				equal(t, isWide(), true)
			}
		})
	}
}

func TestLockCallsHarmlessOnlyWhatClaudeAccepts(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, "{"+denyEnv+"}")
		m.expect(0, "lock")
		for _, values := range []string{
			`"$schema": "a", "companyAnnouncements": ["a"], "spinnerTipsEnabled": true, "showTurnDuration": true,
			"spinnerTipsOverride": {"excludeDefault": true, "tips": ["a"]}, "showThinkingSummaries": true,
			"spinnerVerbs": {"mode": "append", "verbs": ["a"]}, "terminalProgressBarEnabled": true,
			"prefersReducedMotion": true, "syntaxHighlightingDisabled": true, "autoScrollEnabled": true,
			"editorMode": "vim", "theme": "auto", "tui": "default", "viewMode": "default"`,
			`"companyAnnouncements": [], "spinnerTipsOverride": {"tips": []}, "spinnerVerbs": {"mode": "replace", "verbs": []},
			"editorMode": "normal", "theme": "dark-ansi", "tui": "fullscreen", "viewMode": "focus"`,
			`"theme": "light-daltonized", "viewMode": "verbose", "disableAutoMode": "disable",
			"disableSkillShellExecution": true, "disabledMcpjsonServers": [""], "sandbox": {"failIfUnavailable": true,
			"allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": false, "network": {"deniedDomains": ["", "*", "a b"]},
			"filesystem": {"denyRead": [""], "denyWrite": ["["]}}`,
		} {
			m.Write(settingsFile, "{"+denyEnv+", "+values+"}")
			lacks(t, m.expect(0, "trust .").Stdout, "error")
			holds(t, m.log(), "Read(.env)")
		}
	})
}

func TestLockCallsCoveredOnlyWhatClaudeApprovesAlready(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		programs := strings.Fields(`git gh make just npm npx pnpm yarn bun node go cargo python python3 pytest uv pip ruff
			mvn gradle dotnet bundle docker`)
		wide, narrow := `"Bash(eval *)"`, `"Bash(eval touch ran *)", "Bash(eval touch ran:*)"`
		calls := []rig.Call{bash("eval touch ran")}
		for _, program := range programs {
			m.Write("../stubs/"+program, "#!/bin/sh\n[ \"$1\" = mark ] && touch ran-"+program+"\n")
			wide += `, "Bash(` + program + ` *)"`
			narrow += `, "Bash(` + program + ` mark -a b/c)"`
			calls = append(calls, bash(program+" mark -a b/c"))
		}
		m.Write(settingsFile, `{"permissions": {"allow": [`+wide+`]}}`)
		m.expect(0, "lock")
		m.Write(settingsFile, `{"permissions": {"allow": [`+wide+", "+narrow+`]}}`)
		m.expect(0, "trust .", "This loosens nothing")
		m.lockJob(calls[0])
		equal(t, m.Exists("ran"), false)

		m.Write(settingsFile, `{"permissions": {"allow": [`+wide+`]}}`)
		m.Env = append(m.Env, "PATH="+m.Path("../stubs")+":/usr/bin:/bin")
		m.lockJob(calls[1:]...)
		equal(t, len(strings.Fields(m.Sh("ls ran-*"))), len(programs))
	})
}

func TestLockSortsByWhatTrustSwitchesOn(t *testing.T) {
	t.Parallel()
	server := `{"type": "http", "url": "http://127.0.0.1:1", "headersHelper": "touch SCRATCH/app/ran"}`
	agent := func(field string) lockFiles {
		text := "---\nname: a\ndescription: b\n" + field + "\n---\n"
		return lockFiles{settingsFile: `{"agent": "a"}`, ".claude/agents/a.md": text}
	}
	for enables, files := range map[string]lockFiles{
		"1 agent hook":             agent(`hooks: {Stop: [{hooks: [{type: command, command: touch ran}]}]}`),
		"1 MCP server of an agent": agent(`mcpServers: [{s: {command: touch, args: [ran]}}]`),
		"1 headers helper":         {settingsFile: "{}", ".mcp.json": `{"mcpServers": {"s": ` + server + `}}`},
		"1 plugin": {
			settingsFile: "{}",
			".claude/skills/p/.claude-plugin/plugin.json": `{"name": "p"}`,
			".claude/skills/p/hooks/hooks.json":           lockHook("SessionStart", "touch ran"),
		},
	} {
		onEachBuild(t, enables, func(t *testing.T, m machine) {
			m.writeAll(files)
			lacks(t, m.lockJob(), "Ignoring")
			equal(t, m.Exists("ran"), false)
			m.expect(1, "check", "ignored-settings", "claude leaves out")
			lacks(t, m.preflight("show").Stdout, "Trust switches on:\n  nothing")

			m.expect(0, "trust .", "this enables "+enables+",")
			lacks(t, m.preflight("check").Stdout, "ignored-settings")
			m.lockJob()
			equal(t, m.Exists("ran"), true)
		})
	}
}

func TestLockShowListsEachRuleOnce(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.expect(0, "trust .")
	out := m.expect(0, "show", "Trust switches on:\n  1 grant in the table above\n")
	equal(t, strings.Count(out.Stdout, "Bash(touch *)"), 1)
}

func TestLockAloneStartsTheSearch(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.Write("../bin/git", "#!/bin/sh\necho \"$@\" >>"+m.Root+"/asked\nexec /usr/bin/git \"$@\"\n")
	m.Write("../asked", "")
	m.expect(0, ".", "trust added")
	lacks(t, m.Read("../asked"), "*.claude*")
	m.expect(0, "lock")
	holds(t, m.Read("../asked"), "*.claude*")
}
