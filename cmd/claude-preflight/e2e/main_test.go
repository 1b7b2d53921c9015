// Package e2e tests the built command, most of it against every pinned Claude Code release.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

const (
	settingsFile = ".claude/settings.json"
	localFile    = ".claude/settings.local.json"
	allowTouch   = `{"permissions": {"allow": ["Bash(touch *)"], "deny": ["Read(.env)"]}}`
)

var (
	binary string
	builds []rig.Build
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "mcp-server" {
		rig.ServeMCP(os.Stdin, os.Stdout)
		return
	}
	flag.Parse()
	if testing.Short() {
		return // Every test here needs the Claude Code builds.
	}
	dir, err := os.MkdirTemp("", "e2e")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Chmod(dir, 0o755)
	}
	if err == nil {
		binary, err = rig.Compile(dir)
	}
	if err == nil {
		builds, err = rig.Builds()
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// machine is a scratch machine with claude-preflight on its PATH.
type machine struct {
	*rig.Machine
	version string
}

func newMachine(t *testing.T, build rig.Build) machine {
	t.Helper()
	m := machine{rig.NewMachine(t, build.Path), build.Version}
	rig.Must(t, os.Symlink(binary, m.Root+"/bin/claude-preflight"))
	return m
}

func newest() rig.Build { return builds[len(builds)-1] }

// onNewest is for behaviour that is ours alone.
func onNewest(t *testing.T) machine {
	t.Helper()
	return newMachine(t, newest())
}

// onEachBuild runs the test once for each real release, side by side.
func onEachBuild(t *testing.T, name string, test func(t *testing.T, m machine)) {
	t.Helper()
	for _, build := range builds {
		t.Run(strings.TrimPrefix(name+"/"+build.Version, "/"), func(t *testing.T) {
			t.Parallel()
			test(t, newMachine(t, build))
		})
	}
}

// fake makes a script the machine's claude. In it, $canary is the probe's, and $real is the real claude.
func (m machine) fake(script string) {
	m.T.Helper()
	build, err := os.Readlink(m.Claude)
	rig.Must(m.T, err)
	rig.Must(m.T, os.Remove(m.Claude))
	m.Write(m.Claude, "#!/bin/sh\nreal="+build+" canary=$6 log=$8\n[ \"$1\" != --version ] || exec $real --version\n"+
		script+"\n")
}

// since reports whether the machine's claude is this patch release of 2.1, or later.
func (m machine) since(patch int) bool {
	var have [3]int
	_, err := fmt.Sscanf(m.version, "%d.%d.%d", &have[0], &have[1], &have[2])
	rig.Must(m.T, err)
	return slices.Compare(have[:], []int{2, 1, patch}) >= 0
}

func (m machine) preflight(args ...string) rig.Outcome {
	m.T.Helper()
	return m.Run(append([]string{binary}, args...)...)
}

// expect runs the command and checks its exit code, and that its output holds each text.
func (m machine) expect(code int, args string, texts ...string) rig.Outcome {
	m.T.Helper()
	out := m.preflight(strings.Fields(args)...)
	if out.Code != code {
		m.T.Fatalf("%s: exit %d, want %d\n%s%s", args, out.Code, code, out.Stdout, out.Stderr)
	}
	holds(m.T, out.Stdout+out.Stderr, texts...)
	return out
}

func (m machine) report(args ...string) preflight.Report {
	m.T.Helper()
	out := m.preflight(append(args, "--format=json")...)
	var report preflight.Report
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil || int(report.ExitCode) != out.Code {
		m.T.Fatalf("%v: exit %d, %v\n%s%s", args, out.Code, err, out.Stdout, out.Stderr)
	}
	return report
}

// finds runs the command, and checks that its findings are exactly these, each as "severity id".
func (m machine) finds(args string, want ...string) *preflight.Workspace {
	m.T.Helper()
	report := m.report(strings.Fields(args)...)
	if report.Error != "" {
		m.T.Fatalf("%s: %s\n%s", args, report.Error, m.preflight(strings.Fields(args)...).Stdout)
	}
	var got []string
	for _, f := range report.Workspaces[0].Findings {
		got = append(got, string(f.Severity)+" "+f.ID)
	}
	want = slices.DeleteFunc(slices.Clone(want), func(text string) bool { return text == "" })
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		m.T.Fatalf("%s: findings (-want +got):\n%s\n%+v", args, diff, report.Workspaces[0].Findings)
	}
	if failing := slices.ContainsFunc(want,
		func(text string) bool { return strings.HasPrefix(text, "error") }); report.OK == failing {
		m.T.Fatalf("%s: ok is %t with %v", args, report.OK, want)
	}
	return report.Workspaces[0]
}

// log starts claude by itself, as a second opinion on the product's reading, and returns its debug log.
func (m machine) log(args ...string) string {
	m.T.Helper()
	path := m.Root + "/claude.log"
	_ = os.Remove(path)
	m.Run(append([]string{m.Claude, "-p", "--bare", "--input-format", "stream-json", "--debug-file", path}, args...)...)
	return m.Read(path)
}

// isolate runs every later command in a mount namespace of its own, after the set-up script.
func (m machine) isolate(setUp string) {
	m.Wrap = []string{"unshare", "--mount", "sh", "-ec", setUp + `; cd "$PWD"; exec "$@"`, "sh"}
	if os.Geteuid() != 0 {
		m.Wrap = slices.Insert(m.Wrap, 1, "--map-root-user")
	}
	if !hasNamespaces() {
		m.T.Skip("this machine gives no mount namespace")
	}
}

var hasNamespaces = sync.OnceValue(func() bool {
	trial := exec.Command("unshare", "--mount", "true")
	if os.Geteuid() != 0 {
		trial.Args = slices.Insert(trial.Args, 1, "--map-root-user")
	}
	return trial.Run() == nil
})

// ownEtc gives the machine an /etc of its own, and returns its path from outside.
func (m machine) ownEtc() string {
	etc := m.Root + "/etc"
	m.Write(etc+"/passwd", "root:x:0:0::/root:/bin/sh\n")
	m.isolate("mount --bind " + etc + " /etc")
	return etc
}

func needsRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func bash(command string) rig.Call {
	return rig.Call{Tool: "Bash", Input: fmt.Sprintf(`{"command":%q}`, command)}
}
