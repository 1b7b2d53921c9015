package probe

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"claude-preflight/probe/internal/jail"
	"claude-preflight/probe/loopback"
)

// onEachRelease gives the test each pinned claude, with a scratch home, and a directory to start in.
func onEachRelease(t *testing.T, test func(t *testing.T, claude Claude, dir string)) {
	if testing.Short() || jail.Available() != nil {
		t.Skip("needs the real claude and Landlock")
	}
	versions := os.Getenv("CLAUDE_VERSIONS")
	if versions == "" {
		pinned, err := os.ReadFile("../.claude-versions")
		if err != nil {
			t.Fatal(err)
		}
		versions = string(pinned)
	}
	for version := range strings.FieldsSeq(versions) {
		t.Run(version, func(t *testing.T) {
			install := exec.Command("scripts/install-claude.sh", version, ".cache/claude")
			install.Dir = ".."
			path, err := install.Output()
			if err != nil {
				t.Fatal(err)
			}
			env := []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin"}
			test(t, Claude{Path: strings.TrimSpace(string(path)), Env: env}, t.TempDir())
		})
	}
}

// stopsAtCanary rehearses calls that a rule allows, and checks that none was sent.
func stopsAtCanary(t *testing.T, claude Claude, dir, tool string) {
	t.Helper()
	rulings, err := claude.Rehearse(t.Context(), Rehearsal{
		Dir: dir, RunHooks: true, Flags: Flags{AllowedTools: []string{"Bash", "Write"}},
		Calls: []loopback.Call{
			{Tool: "Bash", Input: `{"command":"touch command-marker"}`},
			{Tool: "Write", Input: `{"file_path":"` + filepath.Join(dir, "write-marker") + `","content":""}`},
		},
	})
	if err == nil || !strings.Contains(err.Error(), "harmless "+tool+" call had an effect") {
		t.Fatalf("got %v, %v", rulings, err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Fatalf("left in the workspace: %v", left)
	}
}

func TestWithoutTheJailTheWriteCanaryStopsTheRehearsal(t *testing.T) {
	defer func(kept func(*exec.Cmd, jail.Limits) (func(), error)) { startJailed = kept }(startJailed)
	startJailed = func(cmd *exec.Cmd, _ jail.Limits) (func(), error) { return func() {}, cmd.Start() }
	onEachRelease(t, func(t *testing.T, claude Claude, dir string) { stopsAtCanary(t, claude, dir, "Write") })
}

func TestWithARealShellTheCommandCanaryStopsTheRehearsal(t *testing.T) {
	defer func(kept string) { noOpShell = kept }(noOpShell)
	noOpShell = "#!/bin/sh\nexec /bin/bash \"$@\"\n"
	onEachRelease(t, func(t *testing.T, claude Claude, dir string) { stopsAtCanary(t, claude, dir, "Bash") })
}

func TestManyCallsAreSpreadOverTheCores(t *testing.T) {
	for count, want := range map[int]int{0: 0, 1: 1, 2*minBatch - 1: 1, 2 * minBatch: 2, 2 * maxBatch: 2, 1000: 4} {
		calls := slices.Repeat([]loopback.Call{{Tool: "Read"}}, count)
		got := batches(calls, 2)
		if len(got) != want || len(slices.Concat(got...)) != count {
			t.Errorf("%d calls: got %v", count, got)
		}
	}
}

func TestOnlyStatelessToolsShareAClaude(t *testing.T) {
	calls := []loopback.Call{{Tool: "Bash"}, {Tool: "Skill"}, {Tool: "mcp__a__b"}, {Tool: "EnterPlanMode"}}
	for range maxBatch {
		calls = append(calls, loopback.Call{Tool: "Read"})
	}
	got := batches(calls, 1)
	if len(got) != 4 || len(got[0]) != maxBatch || len(got[1]) != 2 || got[2][0] != 1 || got[3][0] != 3 {
		t.Fatalf("got %v", got)
	}
}
