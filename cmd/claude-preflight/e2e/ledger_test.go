package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

const (
	discarded  = "error file-discarded"
	denyEnv    = `"permissions": {"deny": ["Read(.env)"]}`
	denyLoaded = `deny rule(s) to destination 'projectSettings': ["Read(.env)"]`
	trueHook   = `[{"hooks": [{"type": "command", "command": "true"}]}]`
)

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	rig.Must(t, err)
	return encoded
}

func withDeny(member string) string { return "{\n" + member + ",\n" + denyEnv + "}" }

// Every file here is one that audit calls discarded without a claude, so every release has to agree.
func TestFilesThatEveryReleaseDiscards(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"missing comma":    "{\n" + `"a": 1 ` + denyEnv + "}",
		"comment":          "{\n// why\n" + denyEnv + "}",
		"trailing comma":   "{\n" + denyEnv + ",\n}",
		"UTF-16BE":         utf16(t, unicode.BigEndian, withDeny(`"a": 1`)),
		"a list":           "[\n{" + denyEnv + "}]",
		"over 2 MiB":       withDeny(`"a": "` + strings.Repeat("x", 2<<20) + `"`),
		"permissions null": "{\n" + `"permissions": null}`,
		"deny string":      "{\n" + `"permissions": {"deny": "Read(.env)"}}`,
	}
	for _, member := range []string{
		`"model": 5`, `"apiKeyHelper": true`, `"cleanupPeriodDays": 0`, `"env": []`, `"sandbox": true`,
		`"sandbox": {"enabled": "true"}`,
		`"disableAllHooks": "false"`, `"enableAllProjectMcpServers": "true"`, `"includeCoAuthoredBy": "false"`,
		`"alwaysThinkingEnabled": "true"`, `"respectGitignore": "true"`,
		`"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}`,
		`"hooks": {"PreToolUse": [{"hooks": [{"command": "true"}]}]}`,
		`"hooks": {"PreToolUse": [{"matcher": "Bash", "command": "true"}]}`,
	} {
		files[member] = withDeny(member)
	}
	for _, member := range []string{
		`"defaultMode": "yolo"`, `"disableBypassPermissionsMode": true`, `"allow": null`, `"ask": {}`,
		`"additionalDirectories": [5]`,
	} {
		files[member] = `{"permissions": {` + "\n" + member + `, "deny": ["Read(.env)"]}}`
	}
	for name, content := range files {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, content)
			lacks(t, m.log(), denyLoaded)
			static := m.finds("audit", discarded)
			found := m.finds(".", discarded)
			equal(t, found.Findings, static.Findings)
			if name != "UTF-16BE" && name != "a list" && name != "over 2 MiB" {
				equal(t, found.Findings[0].Line, 2)
			}
			for _, rule := range found.Rules {
				equal(t, rule.Status, preflight.Dropped)
			}
		})
	}
}

func TestFilesThatLoad(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"BOM":         "\ufeff" + withDeny(`"a": 1`),
		"UTF-16LE":    utf16(t, unicode.LittleEndian, withDeny(`"a": "é"`)),
		"CRLF":        strings.ReplaceAll(withDeny(`"a": 1`), "\n", "\r\n"),
		"Latin-1":     withDeny("\"a\": \"\xe9\""),
		"numeric env": withDeny(`"env": {"N": 5}`),
		"unknown key": withDeny(`"fromNextMonth": {"a": [1]}`),
		"any $schema": withDeny(`"$schema": "https://example.invalid/s.json"`),
		"up to 2 MiB": withDeny(`"a": "` + strings.Repeat("x", 2<<20-len(withDeny(`"a": ""`))) + `"`),
		"quiet log":   withDeny(`"env": {"CLAUDE_CODE_DEBUG_LOG_LEVEL": "error"}`),
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, content)
			m.Env = append(m.Env, "CLAUDE_CODE_DEBUG_LOG_LEVEL=error", "FORCE_COLOR=1")
			m.finds("audit")
			equal(t, m.finds(".").Rules[0].Status, preflight.Active)
		})
	}
	for name, content := range map[string]string{"empty": "", "blank": " \r\n", "no keys": "{}",
		"hooks only": `{"hooks": {"Stop": ` + trueHook + `}}`} {
		onEachBuild(t, name, func(_ *testing.T, m machine) {
			m.Write(settingsFile, content)
			m.finds(".")
		})
	}
}

// No table of ours knows these: the verdict has to follow each release's own log.
func TestTheVerdictFollowsTheRelease(t *testing.T) {
	t.Parallel()
	for member, want := range map[string]struct{ subject, whenLoaded, on246, on358 string }{
		`"outputStyle": 5`:     {"outputStyle", "", discarded, discarded},
		`"attribution": false`: {"attribution", "", discarded, ""},
		`"hooks": {"PostToolUse": [{"hooks": [{"type": "command"}]}]}`: {
			"hooks.PostToolUse", "warning rule-skipped", discarded, "warning rule-skipped",
		},
		`"hooks": ` + trueHook:        {"hooks", "warning rule-skipped", "warning rule-skipped", discarded},
		`"PreToolUse": ` + trueHook:   {"PreToolUse", "error unknown-key", "error unknown-key", discarded},
		`"hooks": {"PreToolUse": {}}`: {"hooks.PreToolUse", "error rule-skipped", "error rule-skipped", discarded},
		`"hooks": {"Stop": [{"matcher": 5, "hooks": []}]}`: {"hooks.Stop", "warning rule-skipped", discarded,
			"warning rule-skipped"},
		`"hooks": {"NoSuchEvent": ` + trueHook +
			`}`: {"hooks.NoSuchEvent", "warning rule-skipped", "warning rule-skipped", "warning rule-skipped"},
		`"hooks": {"preToolUse": ` + trueHook + `}`: {"hooks.preToolUse", "error rule-skipped",
			"error rule-skipped", "error rule-skipped"},
	} {
		onEachBuild(t, member, func(t *testing.T, m machine) {
			m.Write(settingsFile, withDeny(member))
			verdict := discarded
			if strings.Contains(m.log(), denyLoaded) {
				verdict = want.whenLoaded
			}
			if known, ok := map[string]string{"2.1.246": want.on246, "2.1.358": want.on358}[m.version]; ok {
				equal(t, verdict, known)
			}
			for _, f := range m.finds(".", verdict).Findings {
				holds(t, f.Subject, want.subject)
				equal(t, f.Line, 2)
			}
			// The same without a rule to show in the log.
			m.Write(settingsFile, "{"+member+"}")
			m.finds(".", verdict)
		})
	}
}

func TestADiscardedFileNamesWhatWentWithIt(t *testing.T) {
	t.Parallel()
	for _, file := range []string{settingsFile, localFile, "~/.claude/settings.json"} {
		onEachBuild(t, file, func(t *testing.T, m machine) {
			m.Write(file, `{"outputStyle": 5, "permissions": {"deny": ["Bash(touch *)", "Read(a)", "Read(b)"]},
				"hooks": {"Stop": `+trueHook+`}}`)
			holds(t, m.finds(".", discarded).Findings[0].Message, "3 deny rules, 1 hook")
			equal(t, m.Permits(bash("touch a"), "go", "--allowedTools", "Bash"), true)
		})
	}
}

func TestASkippedEntryGivesOneFinding(t *testing.T) {
	t.Parallel()
	for lists, want := range map[string]string{
		`"deny": ["Read(a)", 5]`:               "error",
		`"deny": ["bash(rm *)"]`:               "error",
		`"deny": ["bash(rm *)", "Bash(rm *)"]`: "warning",
		`"ask": ["Bash(rm *", "Read(a)"]`:      "error",
		`"deny": ["Bash()"]`:                   "error",
		`"deny": ["WebFetch(example.com)"]`:    "error",
		`"allow": ["mcp__*"]`:                  "warning",
		`"allow": ["*", "Bash(ls)"]`:           "warning",
		`"allow": ["mcp__a(x)"]`:               "warning",
	} {
		onEachBuild(t, lists, func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"permissions": {`+lists+`}}`)
			rules := m.finds(".", want+" rule-skipped").Rules
			equal(t, strings.Count(fmt.Sprint(rules), string(preflight.Dropped)), 1)
		})
	}
}

func TestRespeltRulesAreNotCalledLost(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {
			"allow": ["WebFetch(*)", "Task(x)", "Bash(echo (a) \\(b\\) c\\\\d \\e)",
				"Bash(a\nb)", "Bash(é \ud800)", "Bash(ls)", "Bash(ls)",
				"Bash(curl -H \"Authorization: Bearer abcdefghijklmnopqrstuvwxyz\" x)",
				"Bash(echo \"token=abc\")", "Bash(echo \",\")",
				"Bash(PASSWORD=a)", "Bash(PASSWORD=b)", "Bash(psql postgres://u:pw@h/db)"],
			"deny": ["KillShell", "AgentOutputTool", "BashOutputTool"],
			"additionalDirectories": [".", "../tmp/", "~", "../link"]}}`)
		m.Sh("ln -s bin ../link")
		for _, rule := range m.report(".").Workspaces[0].Rules {
			if rule.Status == preflight.Dropped || rule.Status == preflight.Unverified {
				t.Errorf("%+v", rule)
			}
		}
	})
}

// rewriteLog makes the real claude's log look like a later release's.
func (m machine) rewriteLog(sed string) {
	m.fake(`[ "$1" = -p ] || exec $real "$@"; $real "$@"; status=$?; sed -i '` + sed + `' "$log"; exit $status`)
}

func TestALaterReleasesLog(t *testing.T) {
	t.Parallel()
	settings := `{"permissions": {"allow": ["Bash(ls)"], "deny": ["WebSearch", "Agent(a)", "bash(x)"]}}`

	m := onNewest(t)
	m.Write(settingsFile, settings)
	m.rewriteLog(`s/"WebSearch"/"Search"/; s/Agent(/Helper(/`)
	equal(t, m.finds(".", "error rule-skipped").Findings[0].Subject, "bash(x)")

	m = onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.rewriteLog(`s/Applying permission update/Permissions changed/`)
	lacks(t, m.expect(3, ". --ignore file-discarded --ignore rule-skipped", "planted").Stdout, "error:")

	m = onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.fake(`$real "$@" 2>~/err; status=$?; grep -v ^Ignoring ~/err >&2; exit $status`)
	m.finds("check", "error ignored-settings")
}

func TestTheCleanCaseCostsOneStart(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, withDeny(`"hooks": {"PreToolUse": `+trueHook+`}`))
	m.Write(localFile, allowTouch)
	m.Write("~/.claude/settings.json", allowTouch)
	m.fake(`echo >>~/starts; exec $real "$@"`)
	m.finds(`. --claude-arg=--settings={"permissions":{"deny":["Read(b)"]}}`)
	equal(t, len(m.Read("~/starts")), 1)
}

func TestASubdirectoryDoesNotGetTheRootsSettings(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.Write(localFile, `{"permissions": {"deny": ["Read(local)"]}}`)
		m.Sh("mkdir sub")
		rules := m.finds("sub", "error file-not-loaded").Rules
		equal(t, []preflight.Status{rules[0].Status, rules[2].Status},
			[]preflight.Status{preflight.Dropped, preflight.Active})

		m.Write("sub/"+settingsFile, "{"+denyEnv+"}")
		m.finds("sub", "warning file-not-loaded")
		m.Sh("ln -sf ../../" + settingsFile + " sub/" + settingsFile)
		m.finds("sub")

		// Two local files share a list in the log; the good one must not vouch for the broken one.
		m.Write("sub/"+localFile, `{"outputStyle": 5, "permissions": {"deny": ["Read(local)"]}}`)
		equal(t, m.finds("sub", discarded).Findings[0].File, "sub/"+localFile)
	})
}

func TestATrackedLocalFileNeedsTrust(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(_ *testing.T, m machine) {
		m.Write(localFile, allowTouch)
		m.finds("check")
		m.Sh("git add -f " + localFile)
		m.finds("check", "error ignored-settings")
		m.finds(".")
		m.finds("audit", "warning tracked-local-settings")
	})
}

func TestManagedPolicy(t *testing.T) {
	t.Parallel()
	const override = "error managed-override"
	for name, policy := range map[string]struct {
		main, dropIn, want string
		denies             bool
	}{
		"rules of its own": {`{"model": 5, "permissions": {"deny": ["Read(a)"]}}`, `{"permissions": {"ask": ["Read(b)"]}}`,
			"", true},
		"rules only": {`{"allowManagedPermissionRulesOnly": true}`, `{}`, override, false},
		"in a drop-in": {`{"permissions": {"deny": ["Read(a)"]}}`, `{"allowManagedPermissionRulesOnly": true}`, override,
			false},
		"switched off": {`{"allowManagedPermissionRulesOnly": true}`, `{"allowManagedPermissionRulesOnly": false}`, "", true},
		"hooks only":   {`{"allowManagedHooksOnly": true}`, `{}`, override, true},
		"plugin hooks": {`{"strictPluginOnlyCustomization": ["hooks"]}`, `{}`, override, true},
		"no hooks":     {`{"disableAllHooks": true}`, `{}`, override, true},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			etc := m.ownEtc()
			m.Write(etc+"/claude-code/managed-settings.json", policy.main)
			m.Write(etc+"/claude-code/managed-settings.d/10.json", policy.dropIn)
			m.Write(settingsFile, `{`+denyEnv+
				`, "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`)
			m.Write("~/.claude/settings.json", `{"theme": "dark"}`)
			for _, rule := range m.finds(".", policy.want).Rules {
				equal(t, rule.Status == preflight.Active, policy.denies || rule.Scope == "managed")
			}
			m.finds("audit") // which judges the repository, and not this machine
			m.Write(".env", "secret")
			equal(t, m.Permits(m.read(".env"), "go"), !policy.denies)
			equal(t, m.Exists("hooked"), !strings.Contains(name, "hooks"))
		})
	}
	onEachBuild(t, "broken", func(_ *testing.T, m machine) {
		m.Write(m.ownEtc()+"/claude-code/managed-settings.json", "{"+denyEnv+",}")
		m.expect(1, ".", "/etc/claude-code/managed-settings.json:1:", "file-discarded")
	})
}

func TestTheJobsOwnFlags(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "settings", func(t *testing.T, m machine) {
		m.Write("ci.json", withDeny(`"model": "opus"`))
		rule := m.finds(". --claude-arg --settings --claude-arg ci.json").Rules[0]
		equal(t, rule, preflight.Rule{Rule: "Read(.env)", List: "deny", Scope: "flag", File: "ci.json", Line: 3,
			Status: preflight.Active})
		for _, broken := range []string{withDeny(`"outputStyle": 5`), "{" + denyEnv + ",}",
			`{"permissions": {"deny": ["Read(.env)"], "ask": 1}}`} {
			m.Write("ci.json", broken)
			lacks(t, m.log("--settings", "ci.json"), "Read(.env)")
			m.finds(". --claude-arg=--settings=ci.json", discarded)
		}
		m.expect(80, ". --claude-arg=--settings=none.json", "does not exist")
	})
	onEachBuild(t, "sources", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.Write("~/.claude/settings.json", `{"permissions": {"allow": ["Read(a)"]}}`)
		equal(t, m.finds(". --claude-arg=--setting-sources=project").Rules[0].Status, preflight.Dropped)
		m.finds(". --claude-arg=--setting-sources=user,local", "error file-not-loaded")
		if strings.Contains(m.Run(m.Claude, "--help").Stdout, "--restricted") {
			lacks(t, m.log("--restricted"), denyLoaded)
			m.finds(". --claude-arg=--restricted", "error file-not-loaded")
		}
	})
	onEachBuild(t, "tools and mode", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"allow": ["Bash(*)", "WebSearch"], "deny": ["Edit(/.claude/**)"]}}`)
		m.finds(". --claude-arg=--disallowedTools=WebSearch", "warning shadowed-allow")
		m.finds(". --claude-arg=--allowedTools=mcp__*", "error ignored-settings")
		m.finds(". --claude-arg=--permission-mode=auto", "warning rule-skipped")
		equal(t, m.finds(". --claude-arg=--add-dir=../tmp --claude-arg=--model=x").Rules[3].Status, preflight.Active)
	})
}
