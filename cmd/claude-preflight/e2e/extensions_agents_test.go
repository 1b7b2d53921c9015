package e2e

import (
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

const (
	agentPath    = ".claude/agents/a.md"
	agentError   = "error agent-frontmatter"
	agentWarning = "warning agent-frontmatter"
	agentGuard   = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n" +
		"        - type: command\n          command: exit 2\n"
)

func agentWith(name, fields string) string {
	return "---\nname: " + name + "\ndescription: Helps.\n" + fields + "---\nGo."
}

func TestAnAgentsGuardAndLimits(t *testing.T) {
	t.Parallel()
	changed := func(old, to string) string { return strings.Replace(agentGuard, old, to, 1) }
	const flat = "  %s:\n    - matcher: Bash\n      command: exit 2\n"
	// With no finding the agent must not get to run the call. With one it does, or it does not exist.
	for name, c := range map[string]struct {
		fields, found string
		// until is the first release that does not lose it.
		until int
	}{
		"a guard":           {fields: agentGuard},
		"tools":             {fields: "tools: Read\n"},
		"no inner list":     {fields: "hooks:\n" + strings.Replace(flat, "%s", "PreToolUse", 1), found: agentError},
		"misspelt event":    {fields: changed("Pre", "pre"), found: agentError},
		"misspelt key":      {fields: changed("hooks", "Hooks"), found: agentError},
		"no hooks key":      {fields: changed("hooks:\n  ", ""), found: agentError},
		"dashes above":      {fields: "color: a --- b\n" + agentGuard, found: agentError},
		"a faulty neighbor": {agentGuard + strings.Replace(flat, "%s", "PostToolUse", 1), agentError, 358},
		"an unknown event":  {agentGuard + "  Later: []\n", agentError, 358},
		"a quoted timeout":  {fields: agentGuard + "          timeout: '5'\n", found: agentError},
		"a list as if":      {fields: agentGuard + "          if: [Bash]\n", found: agentError},
		"a list as matcher": {fields: changed("Bash", "[Bash]"), found: agentError},
		"a missing script":  {fields: changed("exit 2", "./none"), found: guardError},
		"a second hooks":    {fields: agentGuard + "hooks: {}\n", found: agentError},
		"a second event":    {fields: agentGuard + "  PreToolUse: []\n", found: agentError},
		"the same twice":    {fields: agentGuard + agentGuard},
		"allowed-tools":     {fields: "allowed-tools: Read\n", found: agentWarning},
		"disallowed-tools":  {fields: "disallowed-tools: Bash\n", found: agentWarning},
		"a rule in tools":   {fields: "tools: Bash(git status)\n", found: agentWarning},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, "{}")
			m.Write(agentPath, agentWith("a", c.fields))
			want := c.found
			if c.until > 0 && m.since(c.until) {
				want = ""
			}
			m.finds(".", want)
			// An agent that is named in the settings and does not load leaves the job all its tools.
			results := m.jobResults([]rig.Call{bash("touch a")}, `--settings={"agent":"a"}`, "--allowedTools=Bash")
			equal(t, results[0].IsError, want == "")
		})
	}
}

func TestTheCureForAQuotedPathInAnAgent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		const command = `"$CLAUDE_PROJECT_DIR"/guard.sh`
		m.Write(settingsFile, "{}")
		m.Write("guard.sh", "#!/bin/sh\nexit 2\n")
		m.Write(agentPath, agentWith("a", strings.Replace(agentGuard, "exit 2", command, 1)))
		holds(t, m.finds(".", agentWarning).Findings[0].Fix, "'"+command+"'")
		m.Write(agentPath, agentWith("a", strings.Replace(agentGuard, "exit 2", "'"+command+"'", 1)))
		m.finds(".")
		equal(t, m.isGuarded("--agent=a"), true)
	})
}

func TestAnAgentThatDoesNotLoad(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		cases := map[string]struct {
			text  string
			loads bool
		}{
			"sound":       {agentWith("sound", ""), true},
			"marked":      {"\ufeff" + strings.ReplaceAll(agentWith("marked", ""), "\n", "\r\n"), true},
			"loose":       {agentWith("loose", "color: a: b\n"), true},
			"loosecrlf":   {strings.ReplaceAll(agentWith("loosecrlf", "color: a: b\n"), "\n", "\r\n"), m.since(333)},
			"late":        {"\n" + agentWith("late", ""), false},
			"stray":       {agentWith("stray", "stray words\n"), false},
			"with:colon":  {agentWith("with:colon", ""), false},
			"nameless":    {"---\ndescription: Helps.\n---\nGo.", false},
			"undescribed": {"---\nname: undescribed\n---\nGo.", false},
		}
		for name, c := range cases {
			m.Write(".claude/agents/"+name+".md", c.text)
		}
		m.Write(".claude/agents/README.md", "# Our agents\n")
		found := m.findingsAt(".")
		equal(t, found(".claude/agents/README.md", 0), "")
		available := m.Run(m.Claude, "-p", "go", "--agent=none").Stderr
		for name, c := range cases {
			agrees(t, name+" loads", strings.Contains(strings.ReplaceAll(available, "\n", ","), " "+name+","), c.loads)
			agrees(t, name+" is reported", found(".claude/agents/"+name+".md", 0) == agentWarning, !c.loads)
		}
	})
}
