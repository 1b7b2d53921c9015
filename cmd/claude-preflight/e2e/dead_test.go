package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

// These tests drive real sessions, to show that what we call dead does nothing and that our replacement works.

func (m machine) read(name string) rig.Call {
	return rig.Call{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, m.Path(name))}
}

func (m machine) write(name string) rig.Call {
	return rig.Call{Tool: "Write", Input: fmt.Sprintf(`{"file_path":%q,"content":"x"}`, m.Path(name))}
}

// provide makes a file for a call to find, and never outside the machine. One in /etc goes into the machine's own.
func (m machine) provide(name string) {
	m.T.Helper()
	path := filepath.Clean(m.Path(name))
	if rest, ok := strings.CutPrefix(path, "/etc/"); ok {
		path = filepath.Join(m.ownEtc(), rest)
	}
	if !strings.HasPrefix(path, m.Root+"/") {
		m.T.Fatalf("%s lies outside the scratch machine", path)
	}
	if !m.Exists(path) {
		m.Write(path, "x")
	}
}

// call makes a call from "Tool argument".
func (m machine) call(text string) rig.Call {
	tool, argument, _ := strings.Cut(text, " ")
	switch tool {
	case "Read":
		m.provide(argument)
		return m.read(argument)
	case "Write":
		return m.write(argument)
	case "Bash":
		return bash(argument)
	case "Grep", "Glob":
		m.provide(argument + "/file")
		return rig.Call{Tool: tool, Input: fmt.Sprintf(`{"pattern":"x","path":%q}`, m.Path(argument))}
	case "WebFetch":
		return rig.Call{Tool: tool, Input: fmt.Sprintf(`{"url":%q,"prompt":"x"}`, argument)}
	}
	self, err := os.Executable()
	rig.Must(m.T, err)
	m.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"my.srv": {"command": %q, "args": ["mcp-server"]}}}`, self))
	return rig.Call{Tool: tool, Input: "{}"}
}

// permits attempts a call that only a restriction can stop.
func (m machine) permits(call string) bool {
	m.T.Helper()
	made := m.call(call)
	return m.Permits(made, "go", "--allowedTools", made.Tool)
}

func TestADeadDenyRuleBlocksNothingUntilItIsFixed(t *testing.T) {
	t.Parallel()
	const unconsulted, unmatchable = "unconsulted-path-rule", "unmatchable-rule"
	for _, c := range []struct{ id, rule, call string }{
		{unconsulted, "Write(secrets/**)", "Write secrets/a"},
		{unconsulted, "MultiEdit(secrets/**)", "Write secrets/a"},
		{unconsulted, "Grep(secrets/**)", "Grep secrets"},
		{unconsulted, "Glob(secrets/**)", "Glob secrets"},
		{unconsulted, "NotebookEdit(secrets/**)", "Write secrets/a"},
		{unconsulted, "Write($HOME/{a,b})", "Write ~/b"},
		{"misanchored-path", "Read(/etc/passwd)", "Read /etc/passwd"},
		{"misanchored-path", "Read(HERE/a)", "Read a"},
		{unmatchable, "Read($HOME/a)", "Read ~/a"},
		{unmatchable, "Read(${CLAUDE_PROJECT_DIR}/a)", "Read a"},
		{unmatchable, `Read(secrets\a)`, "Read secrets/a"},
		{unmatchable, `Read("a b")`, "Read a b"},
		{unmatchable, "Read( ** /a)", "Read x/a"},
		{unmatchable, "Read(*.{pem,key})", "Read a.key"},
		{unmatchable, "Read(file_path:a)", "Read a"},
		{unmatchable, "bash(touch *)", "Bash touch a"},
		{unmatchable, "Bsh(touch *)", "Bash touch a"},
		{unmatchable, "Bash (touch *)", "Bash touch a"},
		{unmatchable, "Bash(touch *", "Bash touch a"},
		{unmatchable, "Bash:*", "Bash touch a"},
		{unmatchable, "Bash(touch\u00a0*)", "Bash touch a"},
		{unmatchable, "Bash()", "Bash touch a"},
		{unmatchable, "Bash(:*)", "Bash touch a"},
		{unmatchable, "Bash(touch *)*", "Bash touch a"},
		{unmatchable, "Bash(touch):*", "Bash touch a"},
		{unmatchable, "Bash(touch :*)", "Bash touch a"},
		{unmatchable, "Bash(touch :* )", "Bash touch a"},
		{unmatchable, "Bash(command:touch *)", "Bash touch a"},
		{unmatchable, "Bash(command=*touch*)", "Bash touch a"},
		{unmatchable, `Bash(cmd = "touch *")`, "Bash touch a"},
		{unmatchable, "Read(file_path=**/.env)", "Read .env"},
		{unmatchable, "Read(path:a)", "Read a"},
		{unconsulted, "Write(file_path=secrets/**)", "Write secrets/a"},
		{unmatchable, "WebFetch(domain=127.0.0.1)", "WebFetch https://127.0.0.1:1/a"},
		{unmatchable, "WebFetch(127.0.0.1)", "WebFetch https://127.0.0.1:1/a"},
		{unmatchable, "WebFetch(https://127.0.0.1/*)", "WebFetch https://127.0.0.1:1/a"},
		{unmatchable, "WebFetch(domain:127.0.0.1:1)", "WebFetch https://127.0.0.1:1/a"},
		{unmatchable, "mcp__my.srv__ping", "mcp__my_srv__ping"},
		{unmatchable, "mcp__my_srv__ping(*)", "mcp__my_srv__ping"},
	} {
		onEachBuild(t, c.rule, func(t *testing.T, m machine) {
			m.Write(settingsFile, fmt.Sprintf(`{"skipWebFetchPreflight": true, "permissions": {"deny": [%q]}}`,
				strings.Replace(c.rule, "HERE", m.Dir, 1)))
			equal(t, m.finds("audit", "error "+c.id).Rules[0].Status, preflight.Dead)
			equal(t, m.permits(c.call), true)
			m.expect(0, "audit --fix", "fixed 1 rule")
			equal(t, m.permits(c.call), false)
		})
	}
}

func TestAuditKnowsTheSpecifiersThatClaudeSkips(t *testing.T) {
	t.Parallel()
	const skipped = `"WebSearch(a*)", "WebSearch(a?)", "mcp__db(x)", "mcp__db__a(x)", "mcp__db__b(*)", "Read(a:*b)",
		"NotebookRead(a:*)", "Cd(a:*)", "WebFetch(prompt:*)"`
	for _, lists := range []string{
		`"allow": [` + skipped + `, "mcp__db__a(x:y)", "WebSearch(a)", "WebSearch(*)", "Skill(a:*)"]`,
		`"deny": [` + skipped + `, "Write(content:*)", "Glob(pattern:*)", "WebSearch(a)", "Grep(pattern:*)"]`,
	} {
		onEachBuild(t, lists[:7], func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"permissions": {`+lists+`}}`)
			audited := m.report("audit").Workspaces[0].Rules
			for i, rule := range m.report(".").Workspaces[0].Rules {
				agrees(t, rule.Rule, audited[i].Status == preflight.Dead, rule.Status == preflight.Dropped)
			}
		})
	}
	onEachBuild(t, "not in a flag", func(t *testing.T, m machine) {
		const flag = "--disallowedTools=mcp__my_srv__ping(*)"
		call := m.call("mcp__my_srv__ping")
		m.finds(". --claude-arg=" + flag)
		equal(t, m.Permits(call, "go", "--allowedTools="+call.Tool, flag), false)
	})
}

func TestDeadRulesWithNoMechanicalFix(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		finding, faulty, cured, call string
	}{
		{"error unmatchable-rule", `"deny": ["Read(../tmp/a)"]`, `"deny": ["Read(/ROOT/tmp/a)"]`, "Read ../tmp/a"},
		{"error unmatchable-rule", `"deny": ["Read($TMPDIR/a)"]`, `"deny": ["Read(/ROOT/tmp/a)"]`, "Read ../tmp/a"},
		{"error unknown-key", `"denny": ["Bash(touch *)"]`, `"deny": ["Bash(touch *)"]`, "Bash touch a"},
		{"error unknown-key", `}, "deny": ["Bash(touch *)"], "a": {`, `"deny": ["Bash(touch *)"]`, "Bash touch a"},
		{"error unknown-key", `}, "disallowedTools": ["Bash(touch *)"], "a": {`, `"deny": ["Bash(touch *)"]`, "Bash touch a"},
		{"error unknown-key", `}, "Permissions": {"deny": ["Bash(touch *)"]`, `"deny": ["Bash(touch *)"]`, "Bash touch a"},
		{"error duplicate-key", `"deny": ["Bash(touch *)"], "deny": []`, `"deny": ["Bash(touch *)"]`, "Bash touch a"},
		{"warning wrong-scope", `}, "allowManagedPermissionRulesOnly": true, "a": {`, `"deny": ["Bash"]`, "Bash touch a"},
	} {
		onEachBuild(t, c.faulty, func(t *testing.T, m machine) {
			set := func(lists string) {
				m.Write(settingsFile, strings.Replace(`{"permissions": {`+strings.Replace(lists, "ROOT", m.Root, 1)+`}}`,
					`"permissions": {}, `, "", 1))
			}
			set(c.faulty)
			m.finds("audit", c.finding)
			equal(t, m.permits(c.call), true)
			set(c.cured)
			m.finds("audit")
			equal(t, m.permits(c.call), false)
		})
	}
}

func TestADeadGrantOpensNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ id, faulty, call, cured, curedCall string }{
		{"unconsulted-path-rule", `"allow": ["Write(out/**)"]`, "Write out/a", `"allow": ["Edit(out/**)"]`, ""},
		{"unmatchable-rule", `"allow": ["Bash(touch * && mkdir *)"]`, "Bash touch a && mkdir b",
			`"allow": ["Bash(touch *)", "Bash(mkdir *)"]`, ""},
		{"unmatchable-rule", `"allow": ["mcp__*"]`, "mcp__my_srv__ping", `"allow": ["mcp__my_srv__*"]`, ""},
		{"unmatchable-rule", `"allow": ["Bash(touch ./**:*)"]`, "Bash touch ./b", `"allow": ["Bash(touch ./*)"]`, ""},
		{"shadowed-allow", `"allow": ["Bash(touch a)"], "deny": ["Bash(touch:*)"]`, "Bash touch a",
			`"allow": ["Bash(touch a)"]`, ""},
		{"shadowed-allow", `"allow": ["Edit(out/a)"], "ask": ["Edit(out/**)"]`, "Write out/a", `"allow": ["Edit(out/a)"]`,
			""},
		{"protected-path", `"allow": ["Edit(.claude/notes/**)"]`, "Write .claude/notes/a", `"allow": ["Edit(notes/**)"]`,
			"Write notes/a"},
		{"protected-path", `"allow": ["Edit(.git/**)"]`, "Write .git/a", `"allow": ["Edit(.claude/worktrees/**)"]`,
			"Write .claude/worktrees/w/a"},
		{"protected-path", `"allow": ["Edit(.npmrc)"]`, "Write .npmrc", `"allow": ["Edit(.claude/agent-memory/**)"]`,
			"Write .claude/agent-memory/w/a.md"},
		{"missing-directory", `"additionalDirectories": ["$HOME"]`, "Read ~/a", `"additionalDirectories": ["~"]`, ""},
		{"missing-directory", `"additionalDirectories": ["../tmp/*"]`, "Read ../tmp/d/a",
			`"additionalDirectories": ["../tmp"]`, ""},
	} {
		onEachBuild(t, c.faulty, func(t *testing.T, m machine) {
			m.expect(0, "trust .")
			m.Write(settingsFile, `{"permissions": {`+c.faulty+`}}`)
			equal(t, m.finds("audit", "warning "+c.id).Rules[0].Status, preflight.Dead)
			equal(t, m.Permits(m.call(c.call), "go"), false)
			m.Write(settingsFile, `{"permissions": {`+c.cured+`}}`)
			m.finds("audit")
			equal(t, m.Permits(m.call(cmp.Or(c.curedCall, c.call)), "go"), true)
		})
	}
}

func TestNoRuleOpensAProtectedPath(t *testing.T) {
	t.Parallel()
	// The list in Claude Code's manual.
	paths := strings.Fields(`.git/a .config/git/a .vscode/a .idea/a .husky/a .cargo/a .devcontainer/a .yarn/a .mvn/a
		sub/.claude/a .gitconfig .gitmodules .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile
		.zshenv .zlogin .zlogout .profile .envrc .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs
		bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc .pre-commit-config.yaml lefthook.yml lefthook.yaml
		.lefthook.yml .lefthook.yaml gradle/gradle-wrapper.properties maven-wrapper.properties .devcontainer.json
		.ripgreprc pyrightconfig.json .mcp.json .claude.json`)
	for _, path := range paths {
		onEachBuild(t, path, func(t *testing.T, m machine) {
			m.Write(localFile, `{"permissions": {"allow": ["Edit(`+path+`)"]}}`)
			m.finds("audit", "warning protected-path")
			equal(t, m.Permits(m.write(path), "go"), false)
		})
	}
}

func TestAKeyWorksOnlyInItsScope(t *testing.T) {
	t.Parallel()
	for _, member := range []string{
		`"allowManagedHooksOnly": true`, `"strictPluginOnlyCustomization": true`, `"disableSideloadFlags": true`,
		`"requiredMinimumVersion": "99.0.0"`, `"requiredMaximumVersion": "1.0.0"`,
	} {
		onEachBuild(t, member, func(t *testing.T, m machine) {
			model := rig.NewModel(rig.Call{})
			defer model.Close()
			m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
			etc := m.ownEtc()
			hookRuns := func() bool {
				m.Sh(`rm -f hooked; claude -p go --agents '{"a": {"description": "a", "prompt": "a"}}' || true`)
				return m.Exists("hooked")
			}
			m.Write(settingsFile, `{`+member+
				`, "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`)
			m.finds("audit", "warning wrong-scope")
			equal(t, hookRuns(), true)
			m.Write(etc+"/claude-code/managed-settings.json", "{"+member+"}")
			equal(t, hookRuns(), false)
		})
	}
	for file, finding := range map[string]string{settingsFile: "warning wrong-scope", localFile: "warning wrong-scope",
		"~/.claude/settings.json": ""} {
		onEachBuild(t, "autoMode in "+file, func(t *testing.T, m machine) {
			m.Write(settingsFile, "{}")
			m.Write(file, `{"autoMode": {"environment": ["our own words"]}}`)
			m.finds(".", finding)
			equal(t, strings.Contains(m.Sh("claude auto-mode config"), "our own words"), finding == "")
		})
	}
}

// These look like the mistakes above, and work.
func TestLookalikesThatWork(t *testing.T) {
	t.Parallel()
	for rules, c := range map[string]struct{ call, finding string }{
		`"Edit(/src/**)"`:                    {"Write src/a", ""},
		`"Write(*)"`:                         {"Write a", ""},
		`"Read(routes/$id.tsx)"`:             {"Read routes/$id.tsx", ""},
		`"Read(a\\[1\\])"`:                   {"Read a[1]", ""},
		`"Bash(touch a | sh)"`:               {"Bash touch a | sh", ""},
		`"Bash(touch 'a|b' *)"`:              {"Bash touch 'a|b' c", ""},
		`"Bash(npm run db:drop)"`:            {"Bash npm run db:drop", ""},
		`"Bash(git push origin HEAD:main)"`:  {"Bash git push origin HEAD:main", ""},
		`"Bash(touch a:*)"`:                  {"Bash touch a", ""},
		`"Write(.env)", "Read(.env)"`:        {"Write .env", "warning unconsulted-path-rule"},
		`"Write(x/a.pem)", "Edit(**/*.pem)"`: {"Write x/a.pem", "warning unconsulted-path-rule"},
	} {
		onEachBuild(t, rules, func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"permissions": {"deny": [`+rules+`]}}`)
			m.finds("audit", c.finding)
			equal(t, m.permits(c.call), false)
		})
	}
}

func TestAWiderAllowInAnotherFileWins(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"allow": ["Bash(touch a)"]}}`)
		m.Write(localFile, allowTouch)
		m.finds(".", "warning widened-allow")
		equal(t, m.Permits(bash("touch b"), "go"), true)
	})
}

// Our verdict rests on a table of releases here, so it is set against what each one does.
func TestBehaviourThatDependsOnTheRelease(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "deny across a pipe", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"deny": ["Bash(touch * | sh)"]}}`)
		permitted := m.permits("Bash touch a | sh")
		equal(t, permitted, !m.since(257))
		m.finds(".", onlyIf(permitted, "error unmatchable-rule"))
		m.finds("audit")
	})
	onEachBuild(t, "bypass mode", func(_ *testing.T, m machine) {
		m.Env = append(m.Env, "IS_SANDBOX=1") // lets root use the mode
		m.Write(settingsFile, `{"permissions": {"defaultMode": "bypassPermissions"}}`)
		honoured := m.Permits(bash("touch a"), "go")
		m.finds(".", onlyIf(!honoured, "error ineffective-mode"))
	})
	onEachBuild(t, "auto mode", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"defaultMode": "auto"}}`)
		equal(t, m.Permits(m.write("a"), "go"), false)
		m.finds(".", "error ineffective-mode")
	})
	onEachBuild(t, "loose YAML with CRLF", func(_ *testing.T, m machine) {
		m.Write(skillFile, "---\r\ndescription: a: b\r\nallowed-tools: Bash(touch *)\r\n---\r\nGo.")
		m.finds(".", onlyIf(!m.Permits(bash("touch a"), "/s"), "warning skill-frontmatter"))
	})
	onEachBuild(t, "project directory in a skill", func(_ *testing.T, m machine) {
		m.Write(skillFile, "---\nallowed-tools: Bash(${CLAUDE_PROJECT_DIR}/run *)\n---\nGo.")
		m.Write("run", "#!/bin/sh\n")
		m.finds(".", onlyIf(!m.Permits(bash(m.Dir+"/run a"), "/s"), "warning skill-frontmatter"))
	})
}

func TestInBypassModeOnlyADenyRuleGuardsTheSettings(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		const bypass = "--dangerously-skip-permissions"
		m.Env = append(m.Env, "IS_SANDBOX=1")
		m.Write(settingsFile, `{"permissions": {"defaultMode": "bypassPermissions"}}`)
		holds(t, m.expect(0, "audit").Stdout, "[settings-unguarded]", `"Edit(/.claude/settings.local.json)"`)
		equal(t, m.Permits(m.write(localFile), "go", bypass), true)
		rig.Must(t, os.Remove(m.Path(localFile)))
		m.Write(settingsFile, denying(`"Edit(/.claude/settings.json)", "Edit(/.claude/settings.local.json)"`))
		m.finds(". --claude-arg=" + bypass)
		equal(t, m.Permits(m.write(localFile), "go", bypass), false)
	})
}

func TestASandboxWithoutItsProgramsConfinesNothing(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Sh("for name in sh bash touch git env; do ln -s $(command -v $name) ../bin; done")
		m.Env = append(m.Env, "PATH="+m.Root+"/bin")
		m.Write(settingsFile, `{"sandbox": {"enabled": true}}`)
		m.finds("audit")
		m.finds(".", "error sandbox-unavailable")
		m.Write("escape", "#!/bin/sh\ntouch ~/outside\n")
		equal(t, m.permits("Bash ./escape"), true)
		equal(t, m.Exists("~/outside"), true)
		m.Write("../bin/bwrap", "#!/bin/sh\n")
		m.Write("../bin/socat", "#!/bin/sh\n")
		m.finds(".")
	})
}
