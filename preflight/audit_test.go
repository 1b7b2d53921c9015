package preflight_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"claude-preflight/preflight"
)

func TestEachKindIsListedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range preflight.Kinds() {
		if seen[kind.ID] {
			t.Errorf("%s is listed twice", kind.ID)
		}
		seen[kind.ID] = true
	}
}

func TestARecursiveAuditCoversEachPackageOnce(t *testing.T) {
	for _, isRepository := range []bool{true, false} {
		w := newTree(t)
		w.write(".gitignore", "node_modules\n")
		w.write(".claude/skills/s/SKILL.md", "---\nallowed-tools: Bash\n---\n")
		w.write("docs/.claude/skills/s/SKILL.md", "Only a skill.")
		for _, dir := range []string{"apps/web", "lib", "node_modules/a", ".claude/worktrees/w"} {
			w.write(dir+"/"+settingsFile, `{"permissions": {"deny": ["Write(a)"]}}`)
		}
		if isRepository {
			initRepository(t, w.dir, w.home)
		}

		got, code := auditRecursively(t, w.options(preflight.CommandAudit))
		want := ". skill-broad-grant ./apps/web unconsulted-path-rule ./lib unconsulted-path-rule"
		if got != want || code != preflight.ExitFindings {
			t.Errorf("in a repository: %t; exit %d: %v", isRepository, code, got)
		}
	}
}

func TestADirectoryThatCannotBeJudgedFailsTheRunWhereverItStands(t *testing.T) {
	sound, tooDeep := newTree(t), newTree(t)
	tooDeep.write(settingsFile, strings.Repeat("[", 2000))
	for _, dirs := range [][]string{{sound.dir, tooDeep.dir}, {tooDeep.dir, sound.dir}} {
		options := sound.options(preflight.CommandAudit)
		options.Dirs = dirs
		report, _ := preflight.Run(t.Context(), options)
		if report.ExitCode != preflight.ExitUnverified {
			t.Errorf("%v: exit %d", dirs, report.ExitCode)
		}
	}
}

func TestARecursiveAuditDoesNotGuessWhereJobsStart(t *testing.T) {
	w := newTree(t)
	initRepository(t, w.dir, w.home)
	const guarded = `{"permissions": {"deny": ["Read(.env)", "Bash(rm *)"]}}`
	w.write(settingsFile, guarded)
	w.write("apps/guarded/"+settingsFile, guarded)
	w.write("apps/open/"+settingsFile, `{"permissions": {"allow": ["Bash(make *)"]}}`)

	options := w.options(preflight.CommandAudit)
	options.Dirs = []string{filepath.Join(w.dir, "apps")}
	if got, code := auditRecursively(t, options); got != ". ./guarded ./open file-not-loaded" || code != 0 {
		t.Errorf("exit %d: %s", code, got)
	}

	w.write("apps/open/"+settingsFile, guarded)
	w.write("apps/dangling/README", "")
	if err := os.Symlink("nowhere", filepath.Join(w.dir, "apps/dangling/.claude")); err != nil {
		t.Fatal(err)
	}
	got, code := auditRecursively(t, options)
	if !strings.HasPrefix(got, ". ./dangling ") || !strings.HasSuffix(got, " ./guarded ./open") || code != 1 {
		t.Errorf("exit %d: %s", code, got)
	}
}

// auditRecursively lists each directory that was audited, followed by the ids of its findings.
func auditRecursively(t *testing.T, options preflight.Options) (string, preflight.ExitCode) {
	options.Recursive = true
	report, _ := preflight.Run(t.Context(), options)
	var got []string
	for _, workspace := range report.Workspaces {
		got = append(got, "."+strings.TrimPrefix(workspace.Dir, report.Workspaces[0].Dir))
		for _, f := range workspace.Findings {
			got = append(got, f.ID)
		}
	}
	return strings.Join(got, " "), report.ExitCode
}

func initRepository(t *testing.T, dir, home string) {
	t.Helper()
	initialise := exec.Command("git", "init", "-q", dir)
	initialise.Env = []string{"HOME=" + home}
	if err := initialise.Run(); err != nil {
		t.Fatal(err)
	}
}
