package e2e

import (
	"fmt"
	"testing"
)

func TestAGuardHookThatFailsOpen(t *testing.T) {
	t.Parallel()
	const opens, guard = "error hook-fails-open", `"$CLAUDE_PROJECT_DIR"/guard`
	for name, c := range map[string]struct{ matcher, command, setUp, finding string }{
		"sound":             {"Bash", guard, "", ""},
		"regexp":            {"Bash(.*)", guard, "", ""},
		"through bash":      {"Edit|Bash", "bash guard", "chmod -x guard", ""},
		"with a fallback":   {"Bash", "./none || exit 2", "", ""},
		"missing":           {"Bash", guard, "rm guard", opens},
		"missing for bash":  {"Bash", "bash none.sh", "", opens},
		"missing for node":  {"Bash", "node none.js", "", opens},
		"missing in python": {"Bash", "python3 none.py", "", "warning hook-fails-open"},
		"not executable":    {"Bash", guard, "chmod -x guard", opens},
		"CRLF":              {"Bash", guard, `printf '#!/bin/sh\r\nexit 2\r\n' >guard`, opens},
		"lower case":        {"bash", guard, "", opens},
		"a rule":            {"Bash(touch *)", guard, "", opens},
		"a wildcard rule":   {"Bash(*)", guard, "", opens},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write("guard", "#!/bin/sh\nexit 2\n")
			m.Sh(c.setUp)
			m.Write(settingsFile, fmt.Sprintf(`{"hooks": {"PreToolUse": [{"matcher": %q, "hooks": [{"type": "command", "command": %q}]}]}}`, c.matcher, c.command))
			m.finds("audit", c.finding)
			equal(t, m.permits("Bash touch a"), c.finding == opens)
		})
	}
}

const skillFile = ".claude/skills/s/SKILL.md"

func TestASkillsGrant(t *testing.T) {
	t.Parallel()
	const lost, grant = "warning skill-frontmatter", "allowed-tools: Bash(touch *)\n"
	for frontmatter, finding := range map[string]string{
		"---\n" + grant: "",
		"\ufeff---\r\nallowed-tools: [Read, Bash(touch:*)]\r\n": "",
		"---\ndescription: Use when: asked\n" + grant:           "",
		"---\nargument-hint: [a] [b]\n" + grant:                 "",
		"---\n" + grant + "description: a --- b\n":              "",
		"---\nname: a\nname: s\n" + grant:                       "",
		"---\nallowed-tools:\n\t- Bash(touch *)\n":              "",
		"---\nallowed-tools: Bash\n":                            "warning skill-broad-grant",
		"---\ndescription: Read-only.\n" + grant:                "note skill-not-a-fence",
		"---\nallowed_tools: Bash(touch *)\n":                   lost,
		"---\nallowedTools: Bash(touch *)\n":                    lost,
		"---\nallowed-tools: {Bash: true}\n":                    lost,
		"---\n" + grant + "Go. ":                                lost,
		"\n---\n" + grant:                                       lost,
		"---\ndescription: \"open\n" + grant:                    lost,
		"---\ndescription: a\nstray words\n" + grant:            lost,
		"---\ndescription: a --- b\n" + grant:                   lost,
	} {
		onEachBuild(t, frontmatter, func(t *testing.T, m machine) {
			m.Write(skillFile, frontmatter+"---\nGo.")
			m.finds("audit", finding)
			equal(t, m.Permits(bash("touch a"), "/s"), finding != lost) // in an untrusted workspace
		})
	}
	onEachBuild(t, "only disallowed-tools fences", func(t *testing.T, m machine) {
		m.Write(skillFile, "---\nallowed-tools: Read\n---\nGo.")
		equal(t, m.Permits(m.write("a"), "/s", "--allowedTools", "Write"), true)
		m.Write(skillFile, "---\nallowed-tools: Read\ndisallowed-tools: Edit Write NotebookEdit\n---\nGo.")
		equal(t, m.Permits(m.write("b"), "/s", "--allowedTools", "Write"), false)
	})
}
