package preflight_test

import (
	"os/exec"
	"strings"
	"testing"

	"claude-preflight/preflight"
)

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
			initialise := exec.Command("git", "init", "-q", w.dir)
			initialise.Env = []string{"HOME=" + w.home}
			if err := initialise.Run(); err != nil {
				t.Fatal(err)
			}
		}

		options := w.options(preflight.CommandAudit)
		options.Recursive = true
		report, _ := preflight.Run(t.Context(), options)
		var got []string
		for _, workspace := range report.Workspaces {
			got = append(got, "."+strings.TrimPrefix(workspace.Dir, report.Workspaces[0].Dir))
			for _, f := range workspace.Findings {
				got = append(got, f.ID)
			}
		}
		want := ". skill-broad-grant ./apps/web unconsulted-path-rule ./lib unconsulted-path-rule"
		if strings.Join(got, " ") != want || report.ExitCode != preflight.ExitFindings {
			t.Errorf("in a repository: %t; exit %d: %v", isRepository, report.ExitCode, got)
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
