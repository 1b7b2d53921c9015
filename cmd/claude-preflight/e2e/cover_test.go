package e2e

import (
	"fmt"
	"strings"
	"testing"

	"claude-preflight/preflight"
)

const userFile = "~/.claude/settings.json"

func denying(rules string) string { return `{"permissions": {"deny": [` + rules + `]}}` }

// These could be meant as they are written, so they are warnings. They are not counted as in effect.
func TestALikelyDeadRuleDoesNotCount(t *testing.T) {
	t.Parallel()
	for rule, call := range map[string]string{
		"Bash(git push:main)":          "Bash git push main",
		"Bash(git add:.:*)":            "Bash git add .",
		"Bash(touch:-c *)":             "Bash touch -c a",
		"Bash(touch:*|sh)":             "Bash touch a|sh",
		"Bash(touch:* b)":              "Bash touch a b",
		"Bash(touch *.txt:*)":          "Bash touch a.txt",
		"Bash(touch -c *:*)":           "Bash touch -c a",
		`Bash("touch *")`:              "Bash touch a",
		"Bash(touch a )":               "Bash touch a",
		"Bash(/bin/:*)":                "Bash /bin/touch a",
		"Bash(touch *), Bash(mkdir *)": "Bash touch a",
		"Bash(mkdir:*, touch:*)":       "Bash touch a",
		"Bash(git tag -d:*--x)":        "Bash git tag -d a --x || true",
	} {
		onEachBuild(t, rule, func(t *testing.T, m machine) {
			m.Sh("git commit -q --allow-empty -m a; git init -q --bare ../remote; git remote add main ../remote")
			m.Sh("git config push.default current")
			m.Write(settingsFile, denying(fmt.Sprintf("%q", rule)))
			audited := m.finds("audit", "warning unmatchable-rule")
			equal(t, audited.Rules[0].Status, preflight.Dead)
			equal(t, m.report(".").Workspaces[0].Rules[0].Status == preflight.Active, false)
			equal(t, m.permits(call), true)

			m.Write(settingsFile, denying(audited.Findings[0].Replacement))
			m.finds("audit")
			equal(t, m.permits(call), strings.Contains(rule, "|") && !m.since(257))
		})
	}
	onEachBuild(t, "no space at a pipe", func(t *testing.T, m machine) {
		m.Write(settingsFile, denying(`"Bash(touch *|sh)"`))
		equal(t, m.finds("audit", "warning unmatchable-rule").Findings[0].Replacement, `"Bash(touch * | sh)"`)
		equal(t, m.permits("Bash touch a|sh"), true)
	})
}

func TestASystemFolderWithOneSlashIsInTheProject(t *testing.T) {
	t.Parallel()
	for dir, severity := range map[string]string{"/bin": "warning", "/lib": "warning", "/var": "warning",
		"/boot": "error"} {
		onEachBuild(t, dir, func(t *testing.T, m machine) {
			m.Write(settingsFile, denying(`"Edit(`+dir+`/**)"`))
			equal(t, m.finds(".", severity+" misanchored-path").Rules[0].Status, preflight.Dead)
			equal(t, m.permits("Write ."+dir+"/a"), false)
			m.Sh("mkdir ." + dir)
			m.finds(".")
		})
	}
	m := onNewest(t)
	m.Write(settingsFile, denying(`"Write(/var/**)"`))
	m.expect(0, "audit --fix --strict")
	equal(t, m.Read(settingsFile), denying(`"Edit(//var/**)"`))
}

func TestADenyAcrossCommandsLosesToAnAllowForEach(t *testing.T) {
	t.Parallel()
	for allow, c := range map[string]struct {
		first  string
		isDead bool
	}{
		`"Bash(mkdir:*)", "Bash(touch *)"`: {"mkdir", true},
		`"Bash(touch *)"`:                  {"echo", true}, // which needs no rule
		`"Bash"`:                           {"mkdir", false},
		`"Bash", "Bash(touch *)"`:          {"mkdir", false},
	} {
		onEachBuild(t, allow, func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"permissions": {"allow": [`+allow+`], "deny": ["Bash(`+c.first+` * && touch *)"]}}`)
			m.finds("audit", onlyIf(c.isDead, "error unmatchable-rule"))
			runs := c.isDead || !m.since(257)
			m.finds(".", onlyIf(runs, "error unmatchable-rule"))
			equal(t, m.Permits(bash(c.first+" a && touch b"), "go"), runs)
		})
	}
}

func onlyIf(applies bool, finding string) string {
	if !applies {
		return ""
	}
	return finding
}

func TestOnlyACommittedDenyExcusesADeadOne(t *testing.T) {
	t.Parallel()
	const dead = `"Write(secrets/**)"`
	const working = `"Edit(secrets/**)"`
	for name, c := range map[string]struct{ project, file, other, args, severity, cure string }{
		"a committed deny": {project: denying(dead + "," + working), severity: "warning", cure: "Remove it"},
		"an ask": {
			project:  `{"permissions": {"deny": [` + dead + `], "ask": [` + working + `]}}`,
			severity: "error", cure: "Use " + working,
		},
		"the user's deny":   {denying(dead), userFile, denying(working), "", "error", "Use " + working},
		"an untracked deny": {denying(dead), localFile, denying(working), "", "error", "Use " + working},
		"a flag": {
			denying(dead), "", "", "--claude-arg=--disallowedTools=Edit(secrets/**)", "warning", "Use " + working,
		},
		"a Read deny": {project: denying(dead + `, "Read(secrets/**)"`), severity: "warning", cure: "Use " + working},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.Write(settingsFile, c.project)
			if c.file != "" {
				m.Write(c.file, c.other)
			}
			holds(t, m.finds(". "+c.args, c.severity+" unconsulted-path-rule").Findings[0].Fix, c.cure)
		})
	}

	m := onNewest(t)
	m.Write(settingsFile, `{"permissions": {"denny": ["Read(.env)"]}}`)
	m.Write(userFile, denying(`"Read(.env)"`))
	m.finds(".", "error unknown-key")
}

func TestAuditJudgesTheRepositoryAlone(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	for _, personal := range []string{"{,", denying(`"Write(a)", "Bash"`), `{"disableAllHooks": true}`} {
		m.Write(userFile, personal)
		m.finds("audit")
	}
	m.Write(localFile, denying(`"Write(a)"`))
	m.finds("audit", "warning unconsulted-path-rule")
	m.Sh("git add -f " + localFile)
	m.finds("audit", "error unconsulted-path-rule", "warning tracked-local-settings")
}

func TestPathsMoveWithSettingsThatAreLinkedOrCopiedDown(t *testing.T) {
	t.Parallel()
	for _, put := range []string{
		"mkdir sub/.claude; ln -s ../../.claude/settings.json sub/.claude", "ln -s ../.claude sub", "cp -r .claude sub",
	} {
		for lists, path := range map[string]string{
			`"deny": ["Read(/sub/key)"]`:                   "key",
			`"deny": ["Read(.env)"], "allow": ["Read"]`:    "../.env",
			`"deny": ["Read(./a/key)"], "allow": ["Read"]`: "../a/key",
		} {
			onEachBuild(t, put+lists, func(t *testing.T, m machine) {
				root := m.Dir
				m.Write(settingsFile, `{"permissions": {`+lists+`}}`)
				m.Sh("mkdir sub; " + put)
				holds(t, m.finds("sub", "error file-not-loaded").Findings[0].Fix, "Start the job in "+root+".")
				m.Dir = root + "/sub"
				call := m.call("Read " + path)
				equal(t, m.Permits(call, "go"), true)
				m.Dir = root
				equal(t, m.Permits(call, "go"), false)
			})
		}
	}
}

func TestToLoseAllOfAFilesGrantsIsAnError(t *testing.T) {
	t.Parallel()
	const grant = `["Bash(touch *)"]`
	for content, finding := range map[string]string{
		`{"permissions": {"allow": ` + grant + `}}`:                               "",
		`{"permission": {"allow": ` + grant + `}}`:                                "error unknown-key",
		`{"permissions": {"alow": ` + grant + `}}`:                                "error unknown-key",
		`{"allowedTools": ` + grant + `}`:                                         "error unknown-key",
		`{"permissions": {"allow": ` + grant + `}, "permissions": {"deny": []}}`:  "error duplicate-key",
		`{"permissions": {"allow": ` + grant + `, "allow": ["Bash(make)"]}}`:      "warning duplicate-key",
		`{"allowedTools": ` + grant + `, "permissions": {"allow": ["Bash(cc)"]}}`: "warning unknown-key",
	} {
		onEachBuild(t, content, func(t *testing.T, m machine) {
			m.Write(settingsFile, content)
			m.finds(".", finding)
			equal(t, m.Permits(bash("touch a"), "go"), finding == "")
		})
	}
	onEachBuild(t, "a subdirectory", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"allow": `+grant+`}}`)
		m.Sh("mkdir sub")
		m.finds("sub", "error file-not-loaded")
		m.Dir += "/sub"
		equal(t, m.Permits(bash("touch a"), "go"), false)
		m.Write(settingsFile, "{}")
		m.finds(".", "warning file-not-loaded")
	})
}

func TestABrokenFileDoesNotUnderstateItsLoss(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, `{"permissions":{"allow":["Read" "Edit"],"deny":["Read(.env)"]}}`)
	holds(t, m.finds("audit", discarded).Findings[0].Message, "at least 1 allow rule")
}

func TestTheRulesOfferedForABanHoldWhereverItsOptionStands(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("CLAUDE.md", "Never run `git commit --no-verify`.")
		_, cure, _ := strings.Cut(m.finds("audit", "note prose-only-rule").Findings[0].Fix, "Add ")
		m.Write(settingsFile, denying(strings.TrimSuffix(cure, " to permissions.deny.")))
		m.finds("audit")
		for _, args := range []string{"--no-verify", "--no-verify -m x", "-m x --no-verify", "-a --no-verify -m x"} {
			equal(t, m.permits("Bash git commit "+args+" || true"), false)
		}
		equal(t, m.permits("Bash git commit --allow-empty -m x"), true)
	})
}

func TestTheRulesOfferedForABanHoldWithItsOptionAmongTheOperands(t *testing.T) {
	t.Parallel()
	orders := []string{"push origin main --force", "push --force origin main", "push origin --force main"}
	for _, banned := range orders {
		onEachBuild(t, banned, func(t *testing.T, m machine) {
			m.Write("../bin/vcs", "#!/bin/sh\n")
			m.Write("CLAUDE.md", "Never run `vcs "+banned+"`.")
			addOfferedRules(m, m.finds("audit", "note prose-only-rule").Findings[0])
			m.finds("audit")
			for _, order := range orders {
				equal(t, m.permits("Bash vcs "+order), false)
			}
			equal(t, m.permits("Bash vcs push origin main"), true)
		})
	}
}

func TestOnlyASkillThatCallsItselfReadOnlyNeedsAFence(t *testing.T) {
	t.Parallel()
	for frontmatter, cure := range map[string]string{
		"description: Deploys; its inspect option is read-only\nallowed-tools: Read": "",
		"description: Sets up a read-only replica\nallowed-tools: Read":              "",
		"description: Read-only, then writes a report\nallowed-tools: Read, Write":   "",
		"description: A read-only review\nallowed-tools: Read":                       "Edit Write NotebookEdit Bash`",
		"description: Reviews. Never modifies files\nallowed-tools: Bash(git log)":   "Edit Write NotebookEdit`",
	} {
		m := onNewest(t)
		m.Write(skillFile, "---\n"+frontmatter+"\n---\n")
		for _, f := range m.finds("audit", onlyIf(cure != "", "note skill-not-a-fence")).Findings {
			holds(t, f.Fix, cure)
		}
	}
}

func TestOpinionsStayInAudit(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(localFile, allowTouch)
	m.Sh("git add -f " + localFile)
	m.Write(skillFile, "---\ndescription: Read-only.\nallowed-tools: Bash\n---\n")
	m.Write("CLAUDE.md", "Never run `make`.")
	m.finds("audit", "warning tracked-local-settings", "warning skill-broad-grant",
		"note skill-not-a-fence", "note prose-only-rule")
	m.finds(". --strict")
}

func TestOneWaiverHoldsInAuditAndRun(t *testing.T) {
	t.Parallel()
	for content, waivers := range map[string][]string{
		denying(`"bash(rm *)"`):                       {"rule-skipped:bash(rm *)", "unmatchable-rule:bash(rm *)"},
		denying(`"rm -rf"`):                           {"rule-skipped:rm -rf", "unmatchable-rule:rm -rf"},
		`{"permissions": {"allow": ["Bash:*"]}}`:      {"rule-skipped:Bash:*", "unmatchable-rule:Bash:*"},
		denying(`"Deploy"`):                           {"claude-warning:Deploy", "unmatchable-rule:Deploy"},
		`{"hooks": {"preToolUse": ` + trueHook + `}}`: {"unknown-key:preToolUse", "rule-skipped:hooks.preToolUse"},
	} {
		for _, waiver := range waivers {
			m := onNewest(t)
			m.Write(settingsFile, content)
			m.Write("../waivers", "\ufeff# Why\r\n\r\n  "+waiver+"\r\n")
			for _, command := range []string{"audit", "run"} {
				findings := m.report(command, ".", "--strict", "--ignore-file", "../waivers").Workspaces[0].Findings
				equal(t, len(findings), 1)
				equal(t, findings[0].Waived, true)
			}
			m.Write(settingsFile, "{}")
			m.finds("audit --ignore-file ../waivers", "note unused-waiver")
		}
	}
}

func TestABareJobLosesNoAgentHookToDistrust(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(".claude/agents/a.md",
		"---\nname: a\ndescription: b\nhooks: {Stop: [{hooks: [{type: command, command: touch ran}]}]}\n---\n")
	m.finds("check", "error ignored-settings")
	m.Env = append(m.Env, "CLAUDE_CODE_SIMPLE=1")
	m.finds("check", "warning hooks-disabled")
}

func TestAuditJudgesTheHooksOfAHomeThatIsTheRepository(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Env = append(m.Env, "HOME="+m.Dir)
	m.writeGroups("PreToolUse", []string{`{"matcher": "bash", "hooks": [{"type": "command", "command": "exit 2"}]}`})
	m.finds("audit", guardError)
}

func TestAuditExcusesABuiltScriptHoweverManyGuardsRunIt(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(".gitignore", "built\n")
	const group = `{"hooks": [{"type": "command", "command": "$CLAUDE_PROJECT_DIR/built/guard%d"}]}`
	var groups []string
	for i := range 60 {
		groups = append(groups, fmt.Sprintf(group, i/2))
	}
	m.writeGroups("PreToolUse", groups)
	m.finds("audit")
}
