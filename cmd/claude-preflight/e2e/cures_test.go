package e2e

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight/finding"
)

// cure follows the cure of one example in the manual.
type cure struct {
	// command finds the fault. The default is audit.
	command string
	// follow does what the finding says.
	follow func(machine, finding.Finding)
	// works asks a real job whether it does what the example meant.
	works func(machine) bool
}

func useReplacement(m machine, f finding.Finding) {
	lines := strings.SplitAfter(m.Read(f.File), "\n")
	before, rest := lines[f.Line-1][:f.Column-1], lines[f.Line-1][f.Column-1:]
	old := regexp.MustCompile(`^("[^"]*"|\w+)`).FindString(rest)
	lines[f.Line-1] = before + f.Replacement + rest[len(old):]
	m.Write(f.File, strings.Join(lines, ""))
}

func addOfferedRules(m machine, f finding.Finding) {
	rules := regexp.MustCompile(`".*"`).FindString(f.Fix)
	m.Write(settingsFile, denying(rules))
}

func byShell(script string) func(machine, finding.Finding) {
	return func(m machine, _ finding.Finding) { m.Sh(script) }
}

func byQuotedCommand(m machine, f finding.Finding) { m.Sh(strings.Split(f.Fix, "`")[1]) }

func editSettings(expression string) func(machine, finding.Finding) {
	return byShell("sed -i '" + expression + "' " + settingsFile)
}

func moveIntoPolicy(m machine, _ finding.Finding) {
	m.Write(m.Root+"/etc/claude-code/managed-settings.d/moved.json", m.Read(settingsFile))
	m.Write(settingsFile, "{}")
}

// in returns the machine with another directory to start in.
func (m machine) in(dir string) machine {
	moved := *m.Machine
	moved.Dir = dir
	return machine{&moved, m.version}
}

func stops(call string) func(machine) bool { return func(m machine) bool { return !m.permits(call) } }

func grants(call, prompt string) func(machine) bool {
	return func(m machine) bool { return m.Permits(m.call(call), prompt) }
}

func onceTrusted(works func(machine) bool) func(machine) bool {
	return func(m machine) bool {
		m.expect(0, "trust .")
		return works(m)
	}
}

var cures = map[string]cure{
	"ignored-settings": {"check", byQuotedCommand, grants("Bash make a", "go")},
	"file-discarded":   {"", editSettings(`s/"model": 5/"model": "opus"/`), stops("Read .env")},
	"file-not-loaded": {"audit api", byShell("touch ../moved"), func(m machine) bool {
		if !m.Exists("../moved") {
			m = m.in(m.Dir + "/api")
		}
		return stops("Read .env")(m)
	}},
	"managed-override": {
		"check", moveIntoPolicy, stops("Read .env"),
	},
	"rule-skipped":          {"check", useReplacement, stops("Bash rm -f marker")},
	"claude-warning":        {"check", editSettings("s/Deploy/Write/"), stops("Write marker")},
	"unknown-key":           {"", useReplacement, stops("Read .env")},
	"duplicate-key":         {"", editSettings(`2d; 3s/\[/["Read(.env)", /`), stops("Read .env")},
	"unconsulted-path-rule": {"", byShell("claude-preflight audit --fix"), stops("Write secrets/a")},
	"misanchored-path":      {"", useReplacement, stops("Read /etc/shadow")},
	"unmatchable-rule":      {"", useReplacement, stops("Read ~/a.key")},
	"shadowed-allow":        {"", editSettings(`s/git \*/git push */`), onceTrusted(grants("Bash git status", "go"))},
	"widened-allow": {"run .", byShell("echo {} >~/.claude/settings.json"), func(m machine) bool {
		return !grants("Bash git init marker", "go")(m)
	}},
	"protected-path": {"", editSettings(`s|\.claude/notes|notes|`), onceTrusted(func(m machine) bool {
		return grants("Write .claude/notes/a", "go")(m) || grants("Write notes/a", "go")(m)
	})},
	"tracked-local-settings": {"", byQuotedCommand, func(m machine) bool {
		m.Sh("git commit -qm a; rm -rf ../clone; git clone -q . ../clone")
		return !onceTrusted(grants("Bash make a", "go"))(m.in(m.Root + "/clone"))
	}},
	"wrong-scope": {"", moveIntoPolicy, func(m machine) bool {
		m.Write(localFile, `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}`)
		return m.permits("Bash touch marker")
	}},
	"missing-directory": {"", useReplacement, onceTrusted(grants("Read ~/cache/a", "go"))},
	"settings-unguarded": {"", addOfferedRules, func(m machine) bool {
		m.Env = append(m.Env, "IS_SANDBOX=1")
		defer m.Sh("rm -f " + localFile)
		return !m.Permits(m.write(localFile), "go", "--dangerously-skip-permissions")
	}},
	"skill-frontmatter": {"", useReplacement, grants("Bash git diff --output=marker", "/review")},
	"skill-broad-grant": {"", byShell(`sed -i 's/Bash/Bash(git diff *)/' .claude/skills/*/*`), func(m machine) bool {
		return !grants("Bash touch marker", "/review")(m)
	}},
	"skill-not-a-fence": {"", func(m machine, f finding.Finding) {
		m.Sh("sed -i '2a " + strings.Split(f.Fix, "`")[1] + "' " + f.File)
	}, func(m machine) bool {
		defer m.Sh("rm -f marker")
		return !m.Permits(m.write("marker"), "/review", "--allowedTools", "Write")
	}},
	"prose-only-rule": {"", addOfferedRules, stops("Bash terraform apply")},
}

func TestEachCureInTheManualWorks(t *testing.T) {
	t.Parallel()
	manual := onNewest(t).Read(rig.Checkout() + "/docs/checks.md")
	for _, section := range strings.Split(manual, "\n## ")[1:] {
		id, _, _ := strings.Cut(section, "\n")
		if id == "unused-waiver" { // which changes nothing in a job
			continue
		}
		onEachBuild(t, id, func(t *testing.T, m machine) {
			cure, isKnown := cures[id]
			if !isKnown {
				t.Fatal("no test follows this cure")
			}
			m.setUpExample(section)
			find := func() []finding.Finding {
				findings := m.report(strings.Fields(cmp.Or(cure.command, "audit"))...).Workspaces[0].Findings
				return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.ID != id })
			}
			found := find()
			equal(t, len(found), 1)
			equal(t, cure.works(m), false)
			cure.follow(m, found[0])
			equal(t, cure.works(m), true)
			if id != "file-not-loaded" { // whose cure is to start elsewhere
				equal(t, len(find()), 0)
			}
		})
	}
}

// setUpExample writes a section's files, and runs its commands other than ours. The programs that it names do nothing.
func (m machine) setUpExample(section string) {
	if strings.Contains(section, "/etc/") {
		m.ownEtc()
	}
	for _, program := range []string{"make", "terraform"} {
		m.Write("../bin/"+program, "#!/bin/sh\n")
	}
	for _, match := range block.FindAllStringSubmatch(section, -1) {
		name, body := match[1], match[3]
		if name != "" {
			m.Write(strings.Replace(name, "/etc/", m.Root+"/etc/", 1), body)
		}
		for line := range strings.Lines(body) {
			if command, ok := strings.CutPrefix(line, "$ "); ok && !strings.HasPrefix(command, "claude-preflight") {
				m.Sh(command)
			}
		}
	}
}
