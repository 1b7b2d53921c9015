package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"claude-preflight/preflight"
)

const terminalTrustAll = "trust --interactive --accept=api-key,mcp,imports,bypass ."

func TestTerminalValuesAreListedWrittenOnceAndWithdrawn(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.forTerminal()
	tail := terminalKey[len(terminalKey)-20:]
	expand := strings.NewReplacer("TAIL", tail, "DIR", m.Dir, "\n", "", "\t", "").Replace
	config := expand(`{"n":1.0,"customApiKeyResponses":{"rejected":["TAIL","old"]}}`)
	const userSettings = "{\r\n\t\"enabledMcpjsonServers\": [\r\n\t\t\"mine\"\r\n\t]\r\n}\r\n"
	m.Write(m.Config, config)
	m.Write(terminalUserFile, userSettings)
	m.Write(".mcp.json", terminalServer)
	m.Write("CLAUDE.md", "@"+m.Home+"/.gitconfig")

	for _, command := range []string{terminalTrustAll, strings.TrimPrefix(terminalTrustAll, "trust ")} {
		planned := m.expect(0, command+" --dry-run", "would set hasCompletedOnboarding in "+m.Config,
			`would set enabledMcpjsonServers["db"] in `+m.Path(terminalUserFile), "would clear customApiKeyResponses.rejected")
		equal(t, strings.Count(planned.Stdout, "would set "), 7)
		holds(t, planned.Stdout, "also starts the project's MCP servers")
		lacks(t, planned.Stdout, "QRSTUV")
		equal(t, m.Read(m.Config)+m.Read(terminalUserFile), config+userSettings)
	}

	written := m.expect(0, terminalTrustAll+" -v --format=json")
	lacks(t, written.Stdout+written.Stderr, "QRSTUV")
	equal(t, strings.Count(written.Stderr, "set trust"), 2) // one write to each file
	equal(t, m.Read(m.Config), expand(`{"n":1.0,"customApiKeyResponses":{"rejected":["old"],"approved":["TAIL"]},
		"projects":{"DIR":{"preflightApprovedServers":["db"],"hasClaudeMdExternalIncludesApproved":true,
		"hasTrustDialogAccepted":true}},"hasCompletedOnboarding":true,"hasSeenAutoDefaultNudge":true}`))
	equal(t, m.Read(terminalUserFile), "{\r\n\t\"enabledMcpjsonServers\": [\r\n\t\t\"mine\",\r\n\t\t\"db\"\r\n\t],\r\n"+
		"\t\"skipDangerousModePermissionPrompt\": true\r\n}\r\n")
	equal(t, m.report(strings.Fields(terminalTrustAll)...).Changed, false)

	m.Write(".mcp.json", `{"mcpServers": {"db": {"command": "true"}, "later": {"command": "true"}}}`)
	equal(t, m.waitsAt("trust . --interactive"), "mcp:later")
	m.Env = append(m.Env, "ANTHROPIC_API_KEY=another-made-up-key")
	m.expect(0, "untrust .", "trust removed", `cleared enabledMcpjsonServers["db"]`)
	holds(t, m.Read(terminalUserFile), "[\r\n\t\t\"mine\"\r\n\t],")
	equal(t, m.waitsAt("trust . --interactive"), "api-key imports mcp:db mcp:later")
}

func TestTerminalUntrustKeepsAServerThatAnotherWorkspaceHas(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(".mcp.json", terminalServer)
	m.Write("../other/.mcp.json", terminalServer)
	m.expect(0, terminalTrustAll+" ../other")
	m.expect(0, "untrust .")
	holds(t, m.Read(terminalUserFile), `"db"`)
	m.expect(0, "untrust ../other")
	lacks(t, m.Read(terminalUserFile), `"db"`)

	// Settings that we cannot edit do not keep the trust in place.
	m.expect(0, terminalTrustAll)
	m.Sh(`cd ~/.claude; { printf '\377\376'; iconv -t UTF-16LE settings.json; } >wide; mv wide settings.json`)
	m.expect(2, "untrust .", "trust removed", "save it as UTF-8")
	m.Sh(`cd ~/.claude; iconv -f UTF-16 -t UTF-8 settings.json >narrow; mv narrow settings.json`)
	m.expect(0, "untrust .", `cleared enabledMcpjsonServers["db"]`)
}

func TestTerminalUntrustLeavesTheUsersOwnAnswers(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	const own = `{"enabledMcpjsonServers": ["db"], "disabledMcpjsonServers": ["no"]}`
	m.Write(terminalUserFile, own)
	m.Write(".mcp.json", `{"mcpServers": {"db": {"command": "true"}, "no": {"command": "true"}}}`)
	for _, command := range []string{"trust .", "untrust .", "trust " + terminalReady + ",mcp", "untrust ."} {
		m.expect(0, command)
		equal(t, m.Read(terminalUserFile), own)
	}
}

func TestTerminalUntrustTakesBackAServerThatIsNoLongerDeclared(t *testing.T) {
	t.Parallel()
	for name, later := range map[string]struct{ change, args string }{
		"in a package": {"", "untrust ../other"},
		"file removed": {"rm ../other/pkg/.mcp.json", "untrust ../other/pkg"},
		"gone":         {"rm -rf ../other", "untrust --stale"},
	} {
		t.Run(name, func(t *testing.T) {
			m := onNewest(t)
			m.Write("../other/pkg/.mcp.json", terminalServer)
			m.Sh("git init -q ../other")
			m.expect(0, "trust ../other/pkg --interactive --accept=api-key,mcp")
			m.Sh(later.change)
			m.expect(0, later.args+" --dry-run", `would clear enabledMcpjsonServers["db"]`)
			holds(t, m.Read(terminalUserFile), `"db"`)
			m.expect(0, later.args)
			lacks(t, m.Read(terminalUserFile)+m.Read(m.Config), `"db"`, "preflightApprovedServers")
			equal(t, strings.Contains(m.Read(m.Config), "/other"), name != "gone")
		})
	}
}

func TestTerminalNothingIsWrittenAfterARefusalOrOverACorruptFile(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]struct {
		setUp, args string
		code        int
	}{
		"broad key":        {"git init -q ~; mkdir ~/plain", terminalTrustAll + " ../home/plain", 4},
		"drift":            {"claude-preflight lock .; echo '" + terminalServer + "' >.mcp.json", terminalTrustAll, 1},
		"corrupt settings": {"mkdir ~/.claude; echo '{,' >~/.claude/settings.json", terminalTrustAll, 2},
		"corrupt config":   {"echo '{,' >~/.claude.json", terminalTrustAll, 2},
		"odd config":       {`echo '{"customApiKeyResponses": {"approved": 5}}' >~/.claude.json`, terminalTrustAll, 2},
		"unknown consent":  {args: "trust . --interactive --accept=all", code: 80},
		"consent alone":    {args: "trust . --accept=mcp", code: 80},
	} {
		t.Run(name, func(t *testing.T) {
			m := onNewest(t)
			m.forTerminal()
			m.Sh(stop.setUp)
			const state = "find ~ -type f -exec cksum {} +"
			before := m.Sh(state)
			m.expect(stop.code, stop.args)
			equal(t, m.Sh(state), before)
		})
	}
}

func TestTerminalTrustFindsFaultySettingsWithoutClaude(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, `{"permissions": {"allow": ["Bash(ls"]}}`)
	m.finds(terminalTrustAll, "error would-prompt")
	m.Write(settingsFile, `{"hooks": {"Nope": []}}`)
	m.finds(terminalTrustAll, "warning would-prompt")
	m.Write(".mcp.json", terminalServer)
	m.Write(terminalUserFile, `{"model": 5}`)
	m.expect(1, terminalTrustAll, "First mend the user's settings")
}

func TestUntrustNamesTheWorktreesThatShareTheKey(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	equal(t, len(m.finds("untrust .").SharedWith), 0)
	m.Sh(`git commit -q --allow-empty -m first; git clone -q --bare . ../bare.git; mkdir sub
		for name in a b gone; do git worktree add -q ../$name; git -C ../bare.git worktree add -q $PWD/../bare-$name; done
		rm -r ../gone ../bare-gone`)
	equal(t, m.finds("untrust sub").SharedWith, []string{m.Root + "/a", m.Root + "/b"})
	equal(t, m.finds("untrust ../a").SharedWith, []string{m.Dir, m.Root + "/b"})
	equal(t, m.finds("untrust ../bare-a").SharedWith, []string{m.Root + "/bare-b"})
	m.expect(0, "untrust ../b", "shared with the worktree "+m.Dir)
}

func TestUntrustStaleKeepsTheConfigFromGrowing(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.expect(0, terminalTrustAll)
	before := m.Read(m.Config)
	m.Sh("mkdir ../a ../b ../c")
	m.expect(0, "trust ../a ../b")
	m.expect(0, terminalTrustAll+" ../c")
	m.expect(0, "untrust ../b")
	m.Sh("rmdir ../a ../b ../c")
	// The entry of b is left over, and has no trust to remove.
	equal(t, strings.Count(m.expect(0, "untrust --stale --dry-run").Stdout, "would remove trust"), 2)
	equal(t, strings.Count(m.expect(0, "untrust --stale", "already untrusted").Stdout, "trust removed"), 2)
	equal(t, m.Read(m.Config), before)
}

func TestTrustWritesNothingOnceCancelled(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, command := range []preflight.Command{preflight.CommandTrust, preflight.CommandRun} {
		report, err := preflight.Run(ctx, preflight.Options{
			Command: command, Dirs: []string{m.Dir}, Env: m.Env, Interactive: true, Accept: []string{"bypass"},
		})
		equal(t, errors.Is(err, context.Canceled), true)
		equal(t, report.Changed, false)
		equal(t, m.Sh("ls -A ~"), ".gitconfig\n")
	}
}
