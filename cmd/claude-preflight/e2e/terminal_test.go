package e2e

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

const (
	terminalUserFile = "~/.claude/settings.json"
	terminalReady    = ". --interactive --accept=api-key"
	terminalKey      = "sk-ant-made-up-0123456789abcdefQRSTUVWXYZ"
	terminalServer   = `{"mcpServers": {"db": {"command": "touch", "args": ["../started"]}}}`
	terminalBypass   = "--dangerously-skip-permissions"
)

var terminalNoise = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\s`)

// forTerminal keeps a terminal session on loopback: it would otherwise look for a marketplace and for the API.
func (m machine) forTerminal() {
	m.Env = append(m.Env, "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1", "HTTPS_PROXY=http://127.0.0.1:1",
		"NO_PROXY=127.0.0.1", "TERM=xterm-256color", "IS_SANDBOX=1", "ANTHROPIC_API_KEY="+terminalKey)
	m.Write(settingsFile, allowTouch)
}

// worksUnattended starts a real session on a pty and presses no key.
// It reports whether the session made its tool call, rather than stop at a dialog or end.
func (m machine) worksUnattended(args ...string) bool {
	m.T.Helper()
	model := rig.NewModel(bash("touch made"))
	defer model.Close()
	_ = os.Remove(m.Path("made"))
	cmd := m.Command(append([]string{m.Claude, "go"}, args...)...)
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+model.URL)
	screen, err := os.Create(m.Root + "/screen")
	rig.Must(m.T, err)
	defer screen.Close()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	rig.Must(m.T, err)
	defer terminal.Close()
	go func() { _, _ = io.Copy(screen, terminal) }()
	defer func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_ = cmd.Wait()
		if m.T.Failed() {
			m.T.Log(terminalNoise.ReplaceAllString(m.Read(screen.Name()), " "))
		}
	}()

	eventually(m.T.(*testing.T), "a tool call or a dialog", func() bool {
		drawn := terminalNoise.ReplaceAllString(m.Read(screen.Name()), "")
		shows := func(text string) bool { return strings.Contains(drawn, text) }
		stops := []string{"toconfirm", "toselect", "textstyle", "Unabletoconnect"}
		return m.Exists("made") || slices.ContainsFunc(stops, shows)
	})
	return m.Exists("made")
}

// waitsAt runs the command, and returns the subjects of its would-prompt errors.
func (m machine) waitsAt(args string, claudeArgs ...string) string {
	m.T.Helper()
	words := strings.Fields(args)
	for _, arg := range claudeArgs {
		words = append(words, "--claude-arg="+arg)
	}
	report := m.report(words...)
	var subjects []string
	for _, f := range report.Workspaces[0].Findings {
		if f.ID == "would-prompt" && f.Severity == "error" {
			subjects = append(subjects, f.Subject)
		}
	}
	if report.Error != "" || report.OK != (len(subjects) == 0) {
		m.T.Fatalf("%s: %+v", args, *report.Workspaces[0])
	}
	slices.Sort(subjects)
	return strings.Join(subjects, " ")
}

func TestTerminalEachDialogFailsWithoutItsConsentAndIsGoneWithIt(t *testing.T) {
	t.Parallel()
	for consent, dialog := range map[string]struct {
		subject, file, content string
		args                   []string
	}{
		"api-key": {subject: "api-key"},
		"mcp":     {subject: "mcp:db", file: ".mcp.json", content: terminalServer},
		"imports": {subject: "imports", file: "CLAUDE.md", content: "See @../shared.md"},
		"bypass":  {subject: "bypass", file: ".mcp.json", content: terminalServer, args: []string{terminalBypass}},
	} {
		onEachBuild(t, consent, func(t *testing.T, m machine) {
			m.forTerminal()
			m.Write("../shared.md", "Be brief.")
			without := ". --interactive"
			if dialog.file != "" {
				m.Write(dialog.file, dialog.content)
				without = terminalReady
			}
			m.Sh("git add -A")
			checkout := m.Sh("git status --porcelain --ignored")

			equal(t, m.waitsAt(without, dialog.args...), dialog.subject)
			equal(t, m.worksUnattended(dialog.args...), false)
			equal(t, m.waitsAt(without+" --accept="+consent, dialog.args...), "")
			equal(t, m.Sh("git status --porcelain --ignored"), checkout)
			equal(t, m.Exists("../started"), false)
			equal(t, m.worksUnattended(dialog.args...), true)
			if dialog.file == ".mcp.json" {
				eventually(t, "the server starts", func() bool { return m.Exists("../started") })
			}
		})
	}
}

func TestTerminalServersOfPluginsAmongTheSkillsNeedConsent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.forTerminal()
		const server = `{"command": "true"}`
		for folder, manifest := range map[string]string{
			"files":   `{"name": "a", "mcpServers": ["./more.json"]}`,
			"inline":  `{"name": "b", "mcpServers": {"own": ` + server + `}}`,
			"off":     `{"name": "c", "defaultEnabled": false, "mcpServers": {"own": ` + server + `}}`,
			"refused": `{"name": "d", "mcpServers": {"own": ` + server + `}}`,
			"unnamed": `{"mcpServers": {"own": ` + server + `}}`,
		} {
			m.Write(".claude/skills/"+folder+"/.claude-plugin/plugin.json", manifest)
		}
		m.Write(".claude/skills/files/.mcp.json", `{"bare": `+server+`}`)
		m.Write(".claude/skills/files/more.json", `{"mcpServers": {"x.y": `+server+`}}`)
		m.Write(terminalUserFile, `{"enabledPlugins": {"d@skills-dir": false}}`)

		equal(t, m.waitsAt("trust "+terminalReady), "mcp:plugin:a:bare mcp:plugin:a:x.y mcp:plugin:b:own")
		equal(t, m.worksUnattended(), false)
		equal(t, m.waitsAt(terminalReady+",mcp"), "")
		equal(t, m.worksUnattended(), true)
		// Claude has kept our record through its own writes to the config.
		m.expect(0, "untrust .")
		lacks(t, m.Read(terminalUserFile), "plugin:")
	})
}

func TestTerminalOnboardingAndTheModeOfferNeedNoConsent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.forTerminal()
		const userSettings = `{"permissions": {"defaultMode": "acceptEdits"}}`
		m.Write(terminalUserFile, userSettings)
		m.expect(0, "trust .")
		lacks(t, m.Read(m.Config), "Onboarding", "Nudge", "ApiKey")
		equal(t, m.worksUnattended(), false)
		dialogs := "api-key onboarding"
		if m.since(358) {
			dialogs = "api-key mode-offer onboarding"
		}
		equal(t, m.waitsAt("check "+terminalReady), dialogs)

		ready := m.finds(terminalReady)
		equal(t, ready.ReachedPrompt, true)
		equal(t, ready.Mode, "acceptEdits")
		equal(t, m.worksUnattended(), true)
		equal(t, m.Read(terminalUserFile), userSettings)
	})
}

func TestTerminalRulesAreJudgedInTheSessionsMode(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.forTerminal()
		m.Write(settingsFile, `{"permissions": {"allow": ["Bash(*)"]}}`)
		want := []string{"default", "active"}
		if m.since(358) {
			want = []string{"auto", "dropped"}
		}
		judged := m.report(strings.Fields(terminalReady)...).Workspaces[0]
		equal(t, []string{judged.Mode, string(judged.Rules[0].Status)}, want)
		if m.since(358) {
			holds(t, judged.Findings[0].Fix, "another --permission-mode")
			equal(t, len(m.finds(terminalReady+" --claude-arg=--permission-mode=acceptEdits").Findings), 0)
		}
		equal(t, string(m.report("check").Workspaces[0].Rules[0].Status), "active")
	})
}

// TestTerminalDialogsAgreeWithTheRealSession needs no expected value: we have to fail just when the session waits.
func TestTerminalDialogsAgreeWithTheRealSession(t *testing.T) {
	t.Parallel()
	const prelude = `mkdir -p ~/.claude .claude/rules ../extra; echo text >../o.md; L=.claude/settings.local.json
		server() { echo '{"mcpServers": {"'$1'": {"command": "true"}}}' >${2:-.mcp.json}; }; `
	const importChain = "echo @1.md >CLAUDE.md; echo @2.md >1.md; echo @3.md >2.md; "
	const addedImport = `mkdir sub; echo @../../o.md >sub/CLAUDE.md
		echo '{"env": {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}}' >`
	const inConfig = `sed -i 's/"hasTrustDialogAccepted"/"enabledMcpjsonServers": ["db"], &/' ~/.claude.json`
	for name, shape := range map[string]struct{ setUp, arg string }{
		"skipped rule":        {setUp: `echo '{"permissions": {"allow": ["bash(ls)"]}}' >$L`},
		"unknown hook event":  {setUp: `echo '{"hooks": {"Nope": []}}' >~/.claude/settings.json`},
		"server above":        {setUp: "server db ../.mcp.json"},
		"server rejected":     {setUp: `server db; echo '{"disabledMcpjsonServers": ["db"]}' >$L`},
		"server respelled":    {setUp: `server a.b; echo '{"enabledMcpjsonServers": ["a_b"]}' >$L`},
		"servers all on":      {setUp: `server db; echo '{"enableAllProjectMcpServers": true}' >$L`},
		"server in config":    {setUp: "server db; " + inConfig},
		"server left out":     {setUp: "server db", arg: "--strict-mcp-config"},
		"bypass on offer":     {arg: "--allow-dangerously-skip-permissions"},
		"bypass accepted":     {`echo '{"skipDangerousModePermissionPrompt": true}' >$L`, terminalBypass},
		"added directory":     {arg: "--add-dir=../extra"},
		"key beside a token":  {setUp: `echo '{"env": {"ANTHROPIC_API_KEY": "other", "ANTHROPIC_AUTH_TOKEN": "a"}}' >$L`},
		"import in a rule":    {setUp: "echo '- **@../../../o.md#top**' >.claude/rules/a.md"},
		"import with a stop":  {setUp: "echo 'See @../o.md.' >CLAUDE.local.md"},
		"import by a link":    {setUp: "ln -s ../o.md l.md; echo @l.md >CLAUDE.md"},
		"linked rule":         {setUp: "ln -s ../../../o.md .claude/rules/a.md"},
		"import above":        {setUp: "echo @o.md >../CLAUDE.md"},
		"import of 4 hops":    {setUp: importChain + "echo @../o.md >3.md"},
		"import excluded":     {setUp: `echo @../o.md >CLAUDE.md; echo '{"claudeMdExcludes": ["**/CLAUDE.md"]}' >$L`},
		"import in --add-dir": {addedImport + "~/.claude/settings.json", "--add-dir=sub"},
		"--add-dir not read":  {addedImport + "$L", "--add-dir=sub"},
		"key in config":       {setUp: `sed -i '1s/{/{"env": {"ANTHROPIC_API_KEY": "other"},/' ~/.claude.json`},
		"nothing to ask": {arg: "--add-dir=../extra", setUp: importChain + `echo @4.md >3.md; echo @../o.md >4.md
			: >../empty.md; echo text >../a.png; echo @../../o.md >~/.claude/CLAUDE.md; claude-preflight trust ../extra
			echo '{"permissions": {"allow": ["Write(a)"], "additionalDirectories": ["no"]}}' >$L
			echo '{"mcpServers": {"db": {"url": "http://127.0.0.1:1"}, "odd": {"command": "true", "args": "a"}}}' >.mcp.json
			printf '\140a @../o.md\140 (@../o.md) @../no.md @../empty.md @../a.png\n\n    @../o.md\n\n' >>CLAUDE.md
			printf '<!-- @../o.md -->\n\n~~~\n@../o.md\n~~~\n' >>CLAUDE.md`},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.forTerminal()
			m.expect(0, "trust "+terminalReady)
			m.Sh(prelude + shape.setUp)
			args := strings.Fields(shape.arg)
			dialogs := m.waitsAt("check --interactive", args...)
			t.Logf("waits at %q", dialogs)
			equal(t, m.worksUnattended(args...), dialogs == "")
		})
	}
}
