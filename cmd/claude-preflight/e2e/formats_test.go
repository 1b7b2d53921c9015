package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

const faulty = `{
  "permissions": {
    "allow": ["Bash(ls)"],
    "deny": ["Write(a|b/<img>, %0A\n::error::x ##[error])"]
  }
}`

func TestSARIF(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write("a b/"+settingsFile, faulty)
	m.Write("a b/"+localFile, `{"permissions": {"allow": ["Write(a)"]}}`)
	read := func(args ...string) []*sarif.Result {
		log, err := sarif.FromString(m.preflight(append(args, "--format=sarif")...).Stdout, sarif.WithStrictValidation())
		rig.Must(t, err)
		// The validator checks its own encoding of the log, in which absent optional fields are null or empty.
		run := log.Runs[0]
		run.Language, run.Tool.Driver.Language, run.NewlineSequences = "en", "en", []string{"\n"}
		for problem := range strings.Lines(fmt.Sprint(log.Validate())) {
			if !strings.HasSuffix(problem, "given: null\n") && problem != "]" && problem != "<nil>" {
				t.Error(problem)
			}
		}
		return log.Runs[0].Results
	}
	first := read("audit", "a b", "--ignore=unconsulted-path-rule:Write(a)")
	place := first[0].Locations[0].PhysicalLocation
	equal(t, *place.ArtifactLocation.URI, "a%20b/.claude/settings.json")
	equal(t, []int{*place.Region.StartLine, *place.Region.StartColumn}, []int{4, 14})
	equal(t, len(first), 1)

	m.Sh("mv ../app ../moved")
	m.Dir = m.Root + "/moved"
	m.Write("a b/"+settingsFile, "\n\n"+faulty)
	equal(t, read("audit", "a b")[0].PartialFingerprints, first[0].PartialFingerprints)
	equal(t, len(read("audit", "--no-such-flag")), 0)
}

func TestUnderGitHubActions(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, faulty)
	m.Env = append(m.Env, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+m.Root)
	out := m.expect(1, "check") // with none of the runner's files
	equal(t, regexp.MustCompile(`(?m)^\s*::.*?::`).FindAllString(out.Stdout, -1), []string{
		"::error file=app/.claude/settings.json,line=3,col=5,title=ignored-settings::",
		"::error file=app/.claude/settings.json,line=4,col=14,title=unconsulted-path-rule::",
	})
	holds(t, out.Stdout, "%250A")
	lacks(t, out.Stdout, "##[")

	m.Env = append(m.Env,
		"GITHUB_OUTPUT="+m.Root+"/outputs", "GITHUB_STEP_SUMMARY="+m.Root+"/summary", "RUNNER_TEMP="+m.Tmp)
	m.expect(1, "check --sarif-file=../found.sarif")
	outputs := m.stepOutputs()
	holds(t, m.Read(outputs["report"]), `"exit_code": 1`)
	delete(outputs, "report")
	equal(t, outputs, map[string]string{
		"result": "failed", "ignored-count": "1", "key": m.Dir, "claude-path": m.Claude, "claude-version": m.version,
	})
	holds(t, m.Read("../summary"), "| <code>Bash(ls)</code> | <code>allow</code> |")
	lacks(t, m.Read("../summary"), "<img>", "a|b")
	holds(t, m.Read("../found.sarif"), "unconsulted-path-rule")
}

// stepOutputs reads GITHUB_OUTPUT as the runner does.
func (m machine) stepOutputs() map[string]string {
	outputs := map[string]string{}
	for rest := m.Read("../outputs"); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		name, delimiter, isBlock := strings.Cut(line, "<<")
		if isBlock {
			outputs[name], rest, _ = strings.Cut(rest, "\n"+delimiter+"\n")
		} else {
			name, value, _ := strings.Cut(line, "=")
			outputs[name] = value
		}
	}
	return outputs
}

func TestShowFitsEightyColumnsAndCutsNothing(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	long := "Bash(" + strings.Repeat("abcdefghij", 30) + ")"
	m.Write(settingsFile, `{"permissions": {"allow": ["`+long+`"], "additionalDirectories": ["../tmp"],
		"defaultMode": "acceptEdits"}, "env": {"TOKEN": "hunter2"}, "apiKeyHelper": "get-key",
		"hooks": {"Stop": `+trueHook+`}}`)
	m.Write(".mcp.json", `{"mcpServers": {"db": {"type": "http", "url": "http://127.0.0.1:1",
		"headers": {"Key": "hunter2"}}}}`)
	m.Write(skillFile, "---\nallowed-tools: Bash(make *)\n---\n")
	m.expect(0, "trust .")

	out := m.expect(0, "show").Stdout
	for line := range strings.Lines(out) {
		if utf8.RuneCountInString(line) > 81 {
			t.Errorf("too wide: %s", line)
		}
	}
	lacks(t, out, "hunter2")
	equal(t, strings.Count(strings.Join(strings.Fields(out), ""), long), 1)
	_, brings, _ := strings.Cut(out, "Trust switches on")
	trusted, untrusted, _ := strings.Cut(brings, "even without trust")
	holds(t, trusted, "2 grants")
	holds(t, untrusted, "acceptEdits", "TOKEN", "get-key", "Stop", "db", "Bash(make *)")
}

func TestShowWithoutAClaudeMarksRulesUnverified(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.Sh("rm " + m.Claude)
	// No claude of this machine's own may be found.
	m.isolate(`for d in /usr/local/bin /opt/homebrew /home/linuxbrew; do [ ! -d $d ] || mount -t tmpfs none $d; done;
		[ ! -e /usr/bin/claude ] || mount --bind /dev/null /usr/bin/claude`)
	lacks(t, m.expect(0, "show", "unverified").Stdout, "PREFLIGHT OK")
	equal(t, m.finds("show").Rules[0].Status, preflight.Unverified)
	m.expect(3, "check", "install Claude Code")
}

func TestColourAndProgressOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	const onTerminal = `script -qec 'claude-preflight . ../tmp' /dev/null`
	holds(t, m.Sh(onTerminal), "\x1b[1;32mPREFLIGHT OK", "proven 1 of 2")
	lacks(t, m.Sh("NO_COLOR=1 "+onTerminal), "\x1b[1;")
	lacks(t, m.Sh("claude-preflight . ../tmp 2>&1"), "\x1b", "proven")
}
