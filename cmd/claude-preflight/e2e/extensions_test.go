package e2e

import (
	"slices"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/probe/loopback"
)

// Most tests of hooks, servers and agents put many cases into one project, each on its own line or in its own file.
// One real job then makes a call for each, which keeps the suite short.

// findingsAt runs the command, and returns what it found at a line of a file, as "severity id". Line 0 is any line.
func (m machine) findingsAt(args ...string) func(file string, line int) string {
	m.T.Helper()
	report := m.report(args...)
	equal(m.T, report.Error, "")
	return func(file string, line int) string {
		var found []string
		for _, f := range report.Workspaces[0].Findings {
			if f.File == file && (line == 0 || f.Line == line) {
				found = append(found, string(f.Severity)+" "+f.ID)
			}
		}
		return strings.Join(found, ", ")
	}
}

// jobResults has a real job make the calls, and returns what claude answered to each.
func (m machine) jobResults(calls []rig.Call, args ...string) []loopback.Result {
	m.T.Helper()
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].ID = "toolu_" + strings.Repeat("x", i+1)
	}
	model := rig.NewModel(calls...)
	defer model.Close()
	session := *m.Machine
	session.Env = append(slices.Clone(m.Env), "ANTHROPIC_BASE_URL="+model.URL)
	out := session.Run(append([]string{m.Claude, "-p", "go", "--permission-mode=default"}, args...)...)
	results := slices.Clone(model.Results())
	if len(results) != len(calls) {
		m.T.Fatalf("claude answered %d of %d calls: %+v", len(results), len(calls), out)
	}
	slices.SortFunc(results, func(a, b loopback.Result) int { return len(a.ID) - len(b.ID) })
	return results
}

// isGuarded reports whether something stops a real job's Bash call that a flag allows.
func (m machine) isGuarded(args ...string) bool {
	m.T.Helper()
	return m.jobResults([]rig.Call{bash("touch marker")}, append(args, "--allowedTools=Bash")...)[0].IsError
}

func agrees[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func asClaudeArgs(args []string) string {
	var line string
	for _, arg := range args {
		line += " --claude-arg=" + arg
	}
	return line
}

const blockingGuard = `"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}`

func TestAnImportFromOutsideIsLeftOutUntilItIsApproved(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		logger := `{"hooks": {"InstructionsLoaded": [{"hooks": [{"type": "command", "command": "cat >>~/loaded"}]}]}}`
		m.Write(settingsFile, logger)
		m.Write("CLAUDE.md", "@../outside.md\n@inside.md\n")
		m.Write("../outside.md", "Be brief.")
		m.Write("inside.md", "Be kind.")
		m.finds("audit", "")
		cure := m.finds(".", "warning import-left-out").Findings[0].Fix
		m.isGuarded()
		holds(t, m.Read("~/loaded"), "inside.md")
		lacks(t, m.Read("~/loaded"), "outside.md")

		m.Sh(strings.Split(cure, "`")[1])
		m.finds(".")
		m.isGuarded()
		holds(t, m.Read("~/loaded"), "outside.md")
	})
}

func TestASandboxThatCannotMakeItsNamespaces(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		if m.Run("sh", "-c", "command -v socat && unshare -Ur bwrap --unshare-all --ro-bind / / true").Code != 0 {
			t.Skip("this needs socat, and a bubblewrap that works in a user namespace")
		}
		m.Write(settingsFile, `{"sandbox": {"enabled": true, "enableWeakerNestedSandbox": true}}`)
		m.finds(".")
		equal(t, m.isGuarded(), false)

		// The limit holds only inside the new namespace.
		m.Wrap = []string{"unshare", "-Ur", "sh", "-ec", `echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"`, "sh"}
		m.finds("audit")
		holds(t, m.finds(".", "error sandbox-unavailable").Findings[0].Fix, "bwrap: ")
		holds(t, string(m.jobResults([]rig.Call{bash("true")})[0].Content), "bwrap: ")
	})
	onEachBuild(t, "a broken bwrap before the system's", func(t *testing.T, m machine) {
		if m.Run("sh", "-c", "command -v socat && /usr/bin/bwrap --unshare-all --ro-bind / / true").Code != 0 {
			t.Skip("this needs socat, and a bubblewrap that works")
		}
		m.Write(settingsFile, `{"sandbox": {"enabled": true, "enableWeakerNestedSandbox": true}}`)
		m.Write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: broken' >&2; exit 1\n")
		want := "error sandbox-unavailable"
		if m.since(358) {
			want = ""
		}
		m.finds(".", want)
		equal(t, m.jobResults([]rig.Call{bash("true")})[0].IsError, want != "")
	})
	t.Run("the repository's own bwrap is never tried", func(t *testing.T) {
		t.Parallel()
		m := onNewest(t)
		m.Write(settingsFile, `{"sandbox": {"enabled": true}}`)
		m.Write("tools/bwrap", "#!/bin/sh\ntouch "+m.Root+"/ran\n")
		m.Write("tools/socat", "#!/bin/sh\n")
		m.Env = append(m.Env, "PATH="+m.Dir+"/tools:"+m.Root+"/bin:/usr/bin:/bin")
		m.finds(".")
		equal(t, m.Exists("../ran"), false)
	})
}
