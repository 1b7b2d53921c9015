package e2e

import (
	"testing"
)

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
