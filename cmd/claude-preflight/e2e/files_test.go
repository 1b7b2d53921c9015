package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// withoutPrivilege makes every later command run as an account that owns nothing here.
func (m machine) withoutPrivilege() {
	m.Wrap = []string{"setpriv", "--reuid=4242", "--regid=4242", "--clear-groups"}
}

func TestFilesThatCannotBeReadAreNotAbsent(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]string{
		"closed .claude":     "chmod 700 .claude",
		"dangling .claude":   "rm -r .claude; ln -s gone .claude",
		"looping .claude":    "rm -r .claude; ln -s .claude .claude",
		"closed skills":      "mkdir -m 700 .claude/skills",
		"closed skill":       "mkdir -p .claude/skills/a; chmod 700 .claude/skills/a",
		"closed command":     "mkdir .claude/commands; touch .claude/commands/a.md; chmod 600 .claude/commands/a.md",
		"dangling skill":     "mkdir .claude/skills; ln -s gone .claude/skills/a",
		"dangling agents":    "ln -s gone .claude/agents",
		"dangling CLAUDE.md": "ln -s gone CLAUDE.md",
		"dangling .mcp.json": "ln -s gone .mcp.json",
	} {
		t.Run(name, func(t *testing.T) {
			m := onNewest(t)
			m.Write(settingsFile, allowTouch)
			m.Sh(setUp)
			if strings.HasPrefix(name, "closed") {
				needsRoot(t)
				m.withoutPrivilege()
			}
			m.expect(1, "audit")
		})
	}
}

func TestFilesThatAreNotThereAreAbsent(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(".claude/skills/README.md", "Notes.")
	m.Write(".claude/skills/empty/notes.txt", "Notes.")
	m.Write(".claude/commands/long.md", strings.Repeat("A long body.\n", 2<<20))
	m.Sh("ln -s me@host.1 '.claude/commands/.#long.md'")
	m.finds("audit")
}

// everyOutput returns all that the commands print in every format, and the lock.
func (m machine) everyOutput() string {
	var all strings.Builder
	m.Env = append(m.Env, "GITHUB_STEP_SUMMARY="+m.Root+"/summary")
	for _, args := range []string{
		"show", "check --format=json", "audit", "audit --format=json", "audit --format=github", "audit --format=sarif",
		"audit --fix --dry-run", "trust . --dry-run", "lock",
	} {
		out := m.preflight(strings.Fields(args)...)
		all.WriteString(out.Stdout + out.Stderr)
	}
	return all.String() + m.Sh("cat .claude/preflight.lock ../summary || true")
}

func TestFilesBehindALinkAreNotShown(t *testing.T) {
	t.Parallel()
	const (
		servers = `{"mcpServers": {"hunter2": {"url": "https://hunter2.test"}, "b": {"command": "hunter2", "args": []}}}`
		rules   = `{"permissions": {"allow": ["mcp__c__get"], "deny": ["Write(a)"]}, "apiKeyHelper": "hunter2",
			"hunter2": 1, "env": {"hunter2": "a"}, "agent": "hunter2",
			"hooks": {"PreToolUse": [{"matcher": "hunter2 x", "hooks": [{"type": "command", "command": "./hunter2"}]}]}}`
		skill = "---\nname: hunter2\nallowed_tools: hunter2\nhooks: {Stop: [{hooks: [{command: hunter2}]}]}\n---\n"
	)
	for name, c := range map[string]struct{ link, target, content string }{
		"claude's config":   {".mcp.json", "~/.claude.json", servers},
		"an untracked file": {settingsFile, ".env", "hunter2"},
		"git's own file":    {settingsFile, ".git/extra", "hunter2"},
		"another case":      {settingsFile, "readme", "hunter2"},
		"other settings":    {settingsFile, "~/other.json", rules},
		"a wrong value":     {settingsFile, "~/other.json", `{"permissions": {"defaultMode": "hunter2"}}`},
		"a value that only claude rejects": {settingsFile, "~/other.json", `{"effortLevel": {"hunter2": 1},
			"enabledPlugins": {"hunter2": 5}, "permissions": {"deny": ["Read(a)"]}}`},
		"an unknown event": {settingsFile, "~/other.json", `{"hooks": {"hunter2": []}, "disabledMcpjsonServers": ["hunter2"],
			"enabledPlugins": {"hunter2@hunter2": true}}`},
		"a skill":  {".claude/commands/a.md", "~/a.md", skill},
		"an agent": {".claude/agents/a.md", "~/a.md", skill},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.Write("README", "")
			m.Write(settingsFile, `{"permissions": {"allow": ["mcp__hunter__get"]}}`)
			m.expect(0, "lock")
			m.Sh("git add -A; mkdir .claude/commands .claude/agents")
			m.Write(c.target, c.content)
			m.Sh("ln -sf " + m.Path(c.target) + " " + c.link + "; git add " + c.link)
			m.expect(1, "audit", c.link)
			lacks(t, m.everyOutput(), "hunter2")
		})
	}
}

func TestFilesBehindALinkToATrackedFileAreShown(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write("shared/settings.json", `{"permissions": {"deny": ["Write(a)"]}, "n": "in the clear"}`)
	m.Sh("ln -s shared .claude; git add -A")
	m.expect(1, "audit", "in the clear")
	m.expect(0, "audit --fix")
	equal(t, m.Sh("readlink .claude"), "shared\n")
}

func TestFilesKeepTheirCredentials(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, "{}")
	m.expect(0, "lock")
	m.Write(".mcp.json", `{"mcpServers": {
		"a": {"url": "https://me:hunter2@a.test/mcp?key=hunter2"},
		"b": {"command": "no-such", "args": ["--token", "hunter2", "--api-key=hunter2", "-e", "DB=hunter2", "--header",
			"X-Team: hunter2", "postgres://me:hunter2@db/app"]},
		"c": {"type": "http", "url": "https://c.test", "oauth": {"clientSecret": "hunter2"},
			"headersHelper": "TOKEN=hunter2 ./headers"}}}`)
	m.Write(settingsFile, `{"permissions": {"deny": ["Write(a)"]}, "apiKeyHelper": "get --password hunter2",
		"x": "hunter3",
		"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./gone --token hunter2"}]}]}}`)
	m.Write(".claude/agents/a.md", "---\nname: a\ndescription: b\nenv: {A: hunter2}\n"+
		"mcpServers: [{d: {command: d, env: {A: hunter2}}}, {e: {command: e, args: [--token, hunter2]}}]\n---\n")
	m.Write(".claude/commands/b.md", "---\nallowed-tools: Read\nenv:\n  A: hunter2---\n---\n")
	all := m.everyOutput()
	lacks(t, all, "hunter2")
	holds(t, all, "a.test/mcp", "--api-key=")
	lacks(t, m.Read(".claude/preflight.lock"), "hunter3")
}

func TestFilesAreFixedExactlyOrNotAtAll(t *testing.T) {
	t.Parallel()
	const dead = `{"permissions": {"deny": ["Write(a)"]}, "n": "caf` + "\xe9" + `"}`
	for reason, c := range map[string]struct{ content, setUp string }{
		"not valid UTF-8": {strings.Replace(dead, "(a)", "(caf\xe9)", 1), ""},
		"read-only":       {dead, "chmod 444 " + settingsFile},
		"hard link":       {dead, "ln " + settingsFile + " twin"},
		"leads out":       {dead, "mv .claude ~/elsewhere; ln -s ~/elsewhere .claude"},
		"its owner":       {dead, "chmod 777 .claude; chmod 666 " + settingsFile},
	} {
		t.Run(reason, func(t *testing.T) {
			m := onNewest(t)
			m.Write(settingsFile, c.content)
			m.Sh(c.setUp)
			if reason == "its owner" {
				needsRoot(t)
				m.withoutPrivilege()
			}
			m.expect(1, "audit --fix", "cannot rewrite", reason)
			equal(t, m.Read(settingsFile), c.content)
		})
	}
	t.Run("the rest is kept", func(t *testing.T) {
		needsRoot(t)
		m := onNewest(t)
		m.Write(settingsFile, dead)
		rig.Must(t, os.Chown(m.Path(settingsFile), 4242, 4243))
		m.Sh("chmod 666 " + settingsFile)
		m.expect(0, "audit --fix")
		equal(t, m.Read(settingsFile), strings.Replace(dead, "Write", "Edit", 1))
		equal(t, m.Sh("stat -c '%u %g %a' "+settingsFile), "4242 4243 666\n")
	})
}

func TestFilesTakeMemoryThatFollowsTheirSize(t *testing.T) {
	t.Parallel()
	list := strings.Repeat("a,", 32_000)
	entries := strings.Repeat(`{"kind": "deny", "scope": "project", "name": "Read"},`, 99_999)
	const lockFile = ".claude/preflight.lock%.0s"
	newlines := strings.Repeat("\n", 16<<20-100)
	for name, c := range map[string]struct {
		file, content string
		copies        int
		says          string
	}{
		"lists":     {".claude/commands/%d.md", "---\nx: [" + list + "]\n---\n", 100, "300,000"},
		"tools":     {".claude/commands/%d.md", "---\nallowed-tools: " + list + "\n---\n", 100, "300,000"},
		"aliases":   {".claude/commands/%d.md", "---\nx: &x [*x, *x]\n---\n", 1, "300,000"},
		"settings":  {settingsFile + "%.0s", newlines + "{,}", 1, "16777117"},
		"servers":   {".mcp.json%.0s", newlines + "{,}", 1, "16777117"},
		"lock":      {lockFile, `{"version": 2, "grants": [` + strings.Repeat("{},", 5_000_000), 1, "100,000 entries"},
		"full lock": {lockFile, `{"version": 1, "restrictions": [], "grants": [` + entries + "{}]}", 1, "99000 more"},
		"prose":     {"CLAUDE.md%.0s", newlines, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := onNewest(t)
			for i := range c.copies {
				m.Write(fmt.Sprintf(strings.ReplaceAll(c.file, "%d", "%s"), fmt.Sprint(i)), c.content)
			}
			if !rig.WithRaceDetector() { // which maps far more
				m.Wrap = []string{"prlimit", fmt.Sprint("--data=", 256<<20)}
			}
			out := m.preflight("audit")
			holds(t, out.Stdout+out.Stderr, c.says)
			lacks(t, out.Stderr, "out of memory", "fatal error")
		})
	}
}
