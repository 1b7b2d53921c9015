package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func (m machine) writePlugin(dir string) {
	m.Write(dir+"/.claude-plugin/plugin.json", `{"name": "guard"}`)
	m.Write(dir+"/hooks/hooks.json", "{"+blockingGuard+"}")
}

// enablePlugin has the project enable a guard's plugin, from a marketplace in a folder or in a git repository.
func (m machine) enablePlugin(inGit bool) {
	dir, source := "market", `{"source": "directory", "path": "./market"}`
	if inGit {
		dir, source = "../market", `{"source": "git", "url": "file://`+m.Root+`/market"}`
	}
	m.writePlugin(dir + "/guard")
	m.Write(dir+"/.claude-plugin/marketplace.json",
		`{"name": "team", "owner": {"name": "test"}, "plugins": [{"name": "guard", "source": "./guard"}]}`)
	if inGit {
		m.Sh("cd ../market; git init -q -b main; git add .; git commit -qm all")
	}
	m.Write(settingsFile, `{"enabledPlugins": {"guard@team": true, "other@team": false},
		"extraKnownMarketplaces": {"team": {"source": `+source+`}}}`)
}

func TestAPluginThatIsEnabledAndAbsent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "from git", func(t *testing.T, m machine) {
		m.enablePlugin(true)
		m.finds("audit")
		holds(t, m.finds(".", "warning plugin-missing").Findings[0].Fix, "CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1")
		equal(t, m.isGuarded(), false)

		plain := m.Env
		m.Env = append(m.Env, "CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1")
		m.Sh("rm -rf ~/.claude/plugins")
		m.finds(".")
		equal(t, m.isGuarded(), true)

		// That installed nothing, but left a copy in which the guard shows.
		m.Env = plain
		m.finds(".", "error plugin-missing")
		equal(t, m.isGuarded(), false)
		m.Sh("claude plugin install guard@team")
		m.finds(".")
		equal(t, m.isGuarded(), true)

		// A seed directory alone comes too late for the first job.
		m.Sh("mv ~/.claude/plugins ../seed; rm ~/.claude/settings.json")
		m.Env = append(m.Env, "CLAUDE_CODE_PLUGIN_SEED_DIR="+m.Root+"/seed")
		m.finds(".", "warning plugin-missing")
		m.Env = append(m.Env, "CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1")
		m.finds(".")
		equal(t, m.isGuarded(), true)
	})
	onEachBuild(t, "from a folder", func(t *testing.T, m machine) {
		m.enablePlugin(false)
		m.finds(". --claude-arg=--plugin-dir=market/guard")
		m.finds(". --claude-arg=--plugin-dir=none", "error plugin-missing", "warning plugin-missing")
		cure := m.finds(".", "error plugin-missing").Findings[0].Fix
		// The first job races with claude's own set-up, so its loss is not asserted.
		commands := regexp.MustCompile("claude plugin [^`]*").FindAllString(cure, -1)
		equal(t, len(commands), 2)
		m.Sh(commands[0])
		m.finds(".")
		equal(t, m.isGuarded(), true)
		m.Sh(strings.Join(commands, "\n"))
		m.finds(".")
	})
}

func TestAPluginsGuardThatCannotStart(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		const flag = "--plugin-dir=market/guard"
		m.enablePlugin(false)
		m.Write("market/guard/hooks/hooks.json",
			strings.Replace("{"+blockingGuard+"}", "exit 2", `\"${CLAUDE_PLUGIN_ROOT}\"/guard`, 1))
		m.Sh("claude plugin marketplace add ./market")
		m.finds(".", guardWarning)
		equal(t, m.isGuarded(), false)

		m.Write(settingsFile, "{}")
		holds(t, m.finds(". --claude-arg="+flag, guardError).Findings[0].Fix, "market/guard/guard")
		equal(t, m.isGuarded(flag), false)

		m.Write("market/guard/guard", "#!/bin/sh\nexit 2\n")
		m.finds(". --claude-arg=" + flag)
		equal(t, m.isGuarded(flag), true)
	})
}

func TestAPluginsGuardThatDoesNotLoad(t *testing.T) {
	t.Parallel()
	const sound, named = "{" + blockingGuard + "}", `{"name": "guard"}`
	events := strings.TrimPrefix(blockingGuard, `"hooks": `)
	changed := func(old, to string) string { return strings.Replace(sound, old, to, 1) }
	for name, c := range map[string]struct {
		manifest, hooks, found string
		// until is the first release that does not lose it.
		until int
	}{
		"sound":                   {named, sound, "", 0},
		"in the manifest":         {`{"name": "guard", ` + blockingGuard + "}", `{"hooks": {}}`, "", 0},
		"a marked manifest":       {"\ufeff" + named, sound, "", 0},
		"a stray comma":           {named, sound + ",", guardError, 0},
		"a marked file":           {named, "\ufeff" + sound, guardError, 0},
		"a comma in the manifest": {`{"name": "guard",}`, sound, guardError, 0},
		"no name":                 {"{}", sound, guardError, 0},
		"no wrapper":              {named, events, guardError, 0},
		"a wrapper too many":      {`{"name": "guard", "hooks": ` + sound + "}", `{"hooks": {}}`, guardError, 0},
		"a misspelt event":        {named, changed("Pre", "pre"), guardError, 0},
		"no inner list":           {named, `{"hooks": {"PreToolUse": [{"command": "exit 2"}]}}`, guardError, 0},
		"a quoted timeout":        {named, changed(`"type"`, `"timeout": "5", "type"`), guardError, 0},
		"an unknown event":        {named, changed(`"Pre`, `"Later": [], "Pre`), guardError, 358},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, "{}")
			m.Write("guard/.claude-plugin/plugin.json", c.manifest)
			m.Write("guard/hooks/hooks.json", c.hooks)
			want := c.found
			if c.until > 0 && m.since(c.until) {
				want = ""
			}
			m.finds(". --claude-arg=--plugin-dir=guard", want)
			equal(t, m.isGuarded("--plugin-dir=guard"), want == "")
		})
	}
	onEachBuild(t, "among the skills", func(t *testing.T, m machine) {
		const dir = ".claude/skills/guard"
		m.Write(settingsFile, "{}")
		m.writePlugin(dir)
		m.Write(dir+"/hooks/hooks.json", sound+",")
		m.finds(".", guardError)
		equal(t, m.finds("audit", guardError).Findings[0].Line, 1)
		equal(t, m.isGuarded(), false)

		// The faulty file may now be another tool's.
		m.Write(dir+"/.claude-plugin/plugin.json", `{"name": "guard", "hooks": "./own.json"}`)
		m.Write(dir+"/own.json", sound)
		m.finds(".", guardWarning)
		equal(t, m.isGuarded(), true)

		m.Write(settingsFile, `{"enabledPlugins": {"guard@skills-dir": false}}`)
		m.finds(".")
	})
}

func TestAPluginThatItsMarketplaceCannotGive(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "the folder has moved", func(t *testing.T, m machine) {
		m.enablePlugin(false)
		m.Sh("claude plugin marketplace add ./market; claude plugin install guard@team; mv market moved")
		m.Env = append(m.Env, "CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1")
		m.finds(".", "error plugin-missing")
		equal(t, m.isGuarded(), false)

		m.Write(settingsFile, strings.Replace(m.Read(settingsFile), "./market", "./moved", 1))
		m.Sh("claude plugin marketplace add ./moved")
		m.finds(".")
		equal(t, m.isGuarded(), true)
	})
	onEachBuild(t, "it is not listed", func(t *testing.T, m machine) {
		m.enablePlugin(false)
		m.Write(settingsFile, strings.Replace(m.Read(settingsFile), "guard@", "guards@", 1))
		m.Env = append(m.Env, "CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1")
		holds(t, m.finds(".", "warning plugin-missing").Findings[0].Fix, "marketplace.json")
		equal(t, m.isGuarded(), false)
	})
}
