package bench

import (
	"fmt"
	"strings"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// fill gives the workspace rules of mixed kinds, one in twenty of them dead, and skills, a hook and instructions.
func fill(m *rig.Machine, dir string, rules, skills int) {
	allowKinds := []string{"Bash(tool%d run *)", "Edit(src/part%d/**)", "WebFetch(domain:host%d.example)",
		"mcp__server%d__get", "Bash(make goal%d)"}
	denyKinds := []string{"Read(**/*.secret%d)", "Bash(danger%d *)", "Edit(/vendor%d/**)"}
	var allow, deny []string
	for i := range rules {
		switch {
		case i%20 == 19:
			allow = append(allow, fmt.Sprintf(`"Write(out%d/**)"`, i))
		case i%4 == 3:
			deny = append(deny, fmt.Sprintf(`"`+denyKinds[i%len(denyKinds)]+`"`, i))
		default:
			allow = append(allow, fmt.Sprintf(`"`+allowKinds[i%len(allowKinds)]+`"`, i))
		}
	}
	m.Write(dir+"/.claude/settings.json",
		`{"permissions": {"allow": [`+strings.Join(allow, ",\n")+`], "deny": [`+strings.Join(deny, ",\n")+`]},
		"hooks": {"PreToolUse": [{"matcher": "Bash",
			"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/guard"}]}]}}`)
	m.Write(dir+"/guard", "#!/bin/sh\n")
	m.Write(dir+"/CLAUDE.md",
		strings.Repeat("- Build with `make`, and keep the tests in `test/` passing at all times.\n", 100))
	for i := range skills {
		m.Write(fmt.Sprintf("%s/.claude/skills/s%d/SKILL.md", dir, i),
			"---\ndescription: Use when: asked\nallowed-tools: Read, Bash(git diff *)\n---\n"+
				strings.Repeat("Do the next step.\n", 200))
	}
}

// config is a ~/.claude.json of about this many bytes, made of projects with a history.
func config(size int) string {
	const prompt = `{"display": "fix the failing test in the parser, then run the linter", "pastedContents": {}},`
	history := strings.Repeat(prompt+"\n        ", 20)
	var text strings.Builder
	text.WriteString("{\n  \"numStartups\": 7,\n  \"projects\": {")
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "\n    \"/work/p%d\": {\n      \"history\": [\n        %s{}],\n      \"lastCost\": 0.25\n    },",
			i, history)
	}
	return text.String() + "\n    \"/work\": {}\n  }\n}\n"
}
