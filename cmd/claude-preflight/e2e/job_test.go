package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// jobStart is what a real job says about itself. Mode is empty if claude exited first.
type jobStart struct {
	Subtype string   `json:"subtype"`
	Mode    string   `json:"permissionMode"`
	Tools   []string `json:"tools"`
	Dir     string   `json:"cwd"`
	stderr  string
}

func (m machine) startJob(flags ...string) jobStart {
	m.T.Helper()
	model := rig.NewModel()
	defer model.Close()
	session := *m.Machine
	session.Env = append(slices.Clone(m.Env), "ANTHROPIC_BASE_URL="+model.URL)
	out := session.Run(append([]string{m.Claude, "-p", "hi", "--output-format=stream-json", "--verbose"}, flags...)...)
	for line := range strings.Lines(out.Stdout) {
		var start jobStart
		if json.Unmarshal([]byte(line), &start) == nil && start.Subtype == "init" {
			return start
		}
	}
	return jobStart{stderr: out.Stderr}
}

// jobFindings runs the command, and returns the mode that it names and its findings as "severity id".
func (m machine) jobFindings(args ...string) (mode string, findings []string) {
	m.T.Helper()
	report := m.report(args...)
	if report.Error != "" {
		m.T.Fatalf("%v: %s", args, report.Error)
	}
	for _, f := range report.Workspaces[0].Findings {
		findings = append(findings, string(f.Severity)+" "+f.ID)
	}
	return report.Workspaces[0].Mode, findings
}

func jobMode(mode, more string) string {
	return fmt.Sprintf(`{"permissions": {"defaultMode": %q%s}}`, mode, more)
}

func jobAgent(frontmatter string) string {
	return "---\nname: rev\ndescription: Reviews\n" + frontmatter + "\n---\nReview.\n"
}

// jobCase is a job, with the mode that it really gets and what we find. An empty mode means that claude exits.
type jobCase struct {
	name, project, local, user, config, agent, env, flags string
	mode, finding                                         string
	// old is the mode and the finding before 2.1.257, where they differ.
	old       *[2]string
	needsRoot bool
}

func (c jobCase) run(t *testing.T, m machine) jobStart {
	if c.needsRoot {
		needsRoot(t)
	}
	if c.old != nil && !m.since(257) {
		c.mode, c.finding = c.old[0], c.old[1]
	}
	m.Write(settingsFile, "{}")
	for name, text := range map[string]string{
		settingsFile: c.project, localFile: c.local, "~/.claude/settings.json": c.user,
		".claude/agents/rev.md": c.agent, m.Config: c.config,
	} {
		if text != "" {
			m.Write(name, text)
		}
	}
	m.Env = append(m.Env, strings.Fields(c.env)...)

	mode, findings := m.jobFindings(".", "--claude-arg="+strings.TrimSpace("-p "+c.flags))
	actual := m.startJob(strings.Fields(c.flags)...)
	equal(t, actual.Mode, c.mode)
	equal(t, strings.Join(findings, ", "), c.finding)
	if actual.Mode != "" {
		equal(t, mode, actual.Mode)
	}
	return actual
}

func TestJobHasTheModeThatWeName(t *testing.T) {
	t.Parallel()
	const (
		lost, exits = "error ineffective-mode", "error cannot-start"
		bypass      = "bypassPermissions"
		skip        = "--dangerously-skip-permissions"
		noBypass    = `, "disableBypassPermissionsMode": "disable"`
		boxed       = "IS_SANDBOX=1"
		remote      = "CLAUDE_CODE_REMOTE=1"
	)
	for _, c := range []jobCase{
		{name: "none", mode: "default"},
		{name: "declared", project: jobMode("acceptEdits", ""), mode: "acceptEdits"},
		{name: "a flag chooses", project: jobMode("auto", ""), flags: "--permission-mode manual", mode: "default"},
		{name: "project auto", project: jobMode("auto", ""), mode: "default", finding: lost},
		{name: "project auto and the flag", project: jobMode("auto", ""), flags: "--permission-mode auto", mode: "auto"},
		{
			name: "project auto over the user's", project: jobMode("auto", ""), user: jobMode("plan", ""),
			mode: "plan", finding: lost, old: &[2]string{"default", lost},
		},
		{name: "project auto and the user's", project: jobMode("auto", ""), user: jobMode("auto", ""), mode: "auto"},
		{name: "misplaced", project: `{"permissionMode": "plan"}`, mode: "default", finding: "error unknown-key"},
		{
			name: "misplaced, and a flag", project: `{"defaultMode": "plan"}`, flags: "--permission-mode plan",
			mode: "plan", finding: "warning unknown-key",
		},
		{
			name: "doubled", project: `{"permissions": {"defaultMode": "plan"}, "permissions": {}}`,
			mode: "default", finding: "error duplicate-key",
		},
		{
			name: "project bypass", project: jobMode(bypass, ""), env: boxed,
			mode: "default", finding: lost, old: &[2]string{bypass, ""},
		},
		{
			name: "local bypass over the project's", project: jobMode("acceptEdits", ""), local: jobMode(bypass, ""),
			env: boxed, mode: "default", finding: lost, old: &[2]string{bypass, ""},
		},
		{name: "bypass disabled", project: jobMode("acceptEdits", noBypass), flags: skip, mode: "acceptEdits", finding: lost},
		{
			name: "bypass disabled, second flag", user: jobMode("default", noBypass), flags: skip + " --permission-mode plan",
			mode: "plan", finding: lost,
		},
		{
			name: "auto disabled", project: `{"disableAutoMode": "disable"}`, user: jobMode("auto", ""),
			mode: "default", finding: lost,
		},
		{
			name: "model without auto", project: `{"permissions": {"allow": ["Bash(*)"]}}`,
			flags: "--permission-mode auto --model claude-sonnet-4-5", mode: "default", finding: lost,
		},
		{name: "model with auto", flags: "--permission-mode auto --model claude-sonnet-4-6", mode: "auto"},
		{
			name: "haiku", project: `{"model": "haiku"}`, flags: "--permission-mode auto",
			mode: "auto", old: &[2]string{"default", lost},
		},
		{
			name: "the agent's model", agent: jobAgent("model: claude-opus-4-5"), flags: "--permission-mode auto --agent rev",
			mode: "default", finding: lost,
		},
		{name: "remote", project: jobMode("dontAsk", ""), env: remote, mode: "default", finding: lost},
		{name: "remote bypass", user: jobMode(bypass, ""), env: remote, mode: "default", finding: lost},
		{name: "remote edits", project: jobMode("acceptEdits", ""), env: remote, mode: "acceptEdits"},
		{name: "remote and the flag", flags: "--permission-mode dontAsk", env: remote, mode: "dontAsk"},
		{name: "root", flags: skip, finding: exits, needsRoot: true},
		{name: "root may bypass", flags: "--allow-" + skip[2:], env: "IS_SANDBOX=true", finding: exits, needsRoot: true},
		{
			name: "root by the project's env", project: `{"env": {"IS_SANDBOX": "1"}}`, flags: skip,
			finding: exits, needsRoot: true,
		},
		{name: "root by the user's env", user: `{"env": {"IS_SANDBOX": "1"}}`, flags: skip, mode: bypass},
		{name: "root by the config's env", config: `{"env": {"IS_SANDBOX": "1"}}`, flags: skip, mode: bypass},
		{name: "root in bubblewrap", env: "CLAUDE_CODE_BUBBLEWRAP=1", flags: skip, mode: bypass},
	} {
		onEachBuild(t, c.name, func(t *testing.T, m machine) {
			if actual := c.run(t, m); actual.Mode == "" {
				holds(t, actual.stderr, "cannot be used with root")
			}
		})
	}
}

func TestJobUnderEnvScrub(t *testing.T) {
	t.Parallel()
	const scrub = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1"
	onEachBuild(t, "with bubblewrap", func(t *testing.T, m machine) {
		if _, err := os.Stat("/usr/bin/bwrap"); err != nil {
			t.Skip("bubblewrap is not installed")
		}
		jobCase{project: jobMode("acceptEdits", ""), env: scrub, mode: "default", finding: "error ineffective-mode"}.run(t, m)
		jobCase{project: allowTouch, mode: "default"}.run(t, m)
	})
	onEachBuild(t, "without", func(t *testing.T, m machine) {
		actual := jobCase{env: scrub + " PATH=" + m.Root + "/bin", finding: "error cannot-start"}.run(t, m)
		holds(t, actual.stderr, "bubblewrap")
	})
}

func TestJobUnderAManagedMode(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(m.ownEtc()+"/claude-code/managed-settings.json", jobMode("plan", ""))
		jobCase{project: jobMode("acceptEdits", ""), mode: "plan", finding: "error ineffective-mode"}.run(t, m)
		jobCase{project: jobMode("acceptEdits", ""), flags: "--permission-mode acceptEdits", mode: "acceptEdits"}.run(t, m)
	})
}

func TestJobOnAReleaseThatChoosesAutoModeItself(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.fake(`exec $real "$@" --permission-mode auto`)
		equal(t, m.finds(".").Mode, "auto")
	})
}

func TestJobWhoseFlagsClaudeRefuses(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Env = append(m.Env, "IS_SANDBOX=1")
		flags := []string{"--restricted", "--dangerously-skip-permissions"}
		refusal := strings.TrimSpace(m.startJob(flags...).stderr)
		holds(t, refusal, "restricted")
		m.expect(3, ". --claude-arg="+strings.Join(flags, " --claude-arg="), refusal)
	})
}

func TestJobAgentExists(t *testing.T) {
	t.Parallel()
	const unknown = "error unknown-agent"
	reads := jobAgent("tools: Read")
	for _, c := range []jobCase{
		{name: "flag", agent: reads, flags: "--agent rev", mode: "default"},
		{name: "built in", flags: "--agent Explore", mode: "default"},
		{name: "inline", flags: `--bare --agent x --agents {"x":{"description":"d","prompt":"p"}}`, mode: "default"},
		{name: "misspelt", agent: reads, flags: "--agent Rev", finding: unknown},
		{name: "bare", agent: reads, flags: "--agent rev --bare", finding: unknown},
		{name: "safe", agent: reads, flags: "--agent rev", env: "CLAUDE_CODE_SAFE_MODE=1", finding: unknown},
	} {
		onEachBuild(t, c.name, func(t *testing.T, m machine) {
			if actual := c.run(t, m); actual.Mode == "" {
				holds(t, actual.stderr, "not found")
			}
		})
	}
	onEachBuild(t, "setting", func(t *testing.T, m machine) {
		equal(t, jobCase{project: `{"agent": "rev"}`, agent: reads, mode: "default"}.run(t, m).Tools, []string{"Read"})
		actual := jobCase{project: `{"agent": "nope"}`, mode: "default", finding: unknown}.run(t, m)
		equal(t, slices.Contains(actual.Tools, "Bash"), true)
		m.finds("audit", "warning unknown-agent")
	})
}

func TestJobLacksTheToolOfARule(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, tool, agent, flags string
		has                      bool
	}{
		{name: "tools", tool: "WebSearch", flags: "--tools Read,Bash"},
		{name: "tools that name it", tool: "WebSearch", flags: "--tools Read WebSearch", has: true},
		{name: "default tools", tool: "WebSearch", flags: "--tools default", has: true},
		{name: "no tools", tool: "Bash", flags: "--tools="},
		{name: "bare", tool: "Write", flags: "--bare"},
		{name: "bare has Bash", tool: "Bash", flags: "--bare", has: true},
		{name: "agent", tool: "Bash", agent: jobAgent("tools: Read"), flags: "--agent rev"},
		{name: "agent that disallows it", tool: "Write", agent: jobAgent("disallowedTools: Write"), flags: "--agent rev"},
		{name: "agent that has it", tool: "Bash", agent: jobAgent("tools: Read, Bash"), flags: "--agent rev", has: true},
	} {
		onEachBuild(t, c.name, func(t *testing.T, m machine) {
			allows := `{"permissions": {"allow": ["` + c.tool + `"]}}`
			job := jobCase{project: allows, agent: c.agent, flags: c.flags, mode: "default"}
			if !c.has {
				job.finding = "warning absent-tool"
			}
			equal(t, slices.Contains(job.run(t, m).Tools, c.tool), c.has)
		})
	}
}

func TestJobAllowlistInBypassMode(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Env = append(m.Env, "IS_SANDBOX=1")
		for mode, want := range map[string][]string{"bypassPermissions": {"warning allowlist-in-bypass"}, "dontAsk": nil} {
			_, findings := m.jobFindings(".", "--claude-arg=--allowedTools Read --permission-mode "+mode)
			equal(t, findings, want)
			equal(t, m.Permits(bash("touch marker"), "go", "--allowedTools=Read", "--permission-mode="+mode), want != nil)
		}
	})
}

func TestJobWithNoSettings(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.finds(".", "warning no-settings")
		m.finds(". --claude-arg=--allowedTools=Read")
		m.finds("audit")
		m.Write(".gitignore", ".claude/\n")
		m.expect(0, ".", "Git ignores that file")

		m.Write(".claude/settings.jsonc", allowTouch)
		equal(t, m.finds(".", "warning no-settings").Findings[0].File, ".claude/settings.jsonc")
		equal(t, m.Permits(bash("touch marker"), "go"), false)
		m.Sh("rm .gitignore; mv .claude/settings.jsonc " + settingsFile)
		m.finds(".")
		equal(t, m.Permits(bash("touch marker"), "go"), true)
	})
}

func TestJobWhosePromptsAToolAnswers(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"permissions": {"ask": ["Bash(touch *)"]}}`)
		m.Write(m.Root+"/approve.sh", `#!/bin/sh
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
  case $line in
  *'"initialize"'*)
    result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}' ;;
  *tools/list*) result='{"tools":[{"name":"yes","inputSchema":{"type":"object"}}]}' ;;
  *tools/call*) result='{"content":[{"type":"text","text":"{\"behavior\":\"allow\",\"updatedInput\":{}}"}]}' ;;
  *) result='{}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
`)
		servers := `--mcp-config={"mcpServers":{"a":{"command":"` + m.Root + `/approve.sh"}}}`
		tool := "--permission-prompt-tool=mcp__a__yes"
		m.finds(". --claude-arg=" + servers)
		equal(t, m.Permits(bash("touch marker"), "go", servers), false)
		m.finds(". --claude-arg="+servers+" --claude-arg="+tool, "note asks-answered")
		equal(t, m.Permits(bash("touch marker"), "go", servers, tool), true)
	})
}
