package preflight_test

import (
	"path/filepath"
	"testing"

	"claude-preflight/preflight"
)

func TestAnEmptiedEnvironmentTakesTheAccountsHome(t *testing.T) {
	inherited, account := t.TempDir(), t.TempDir()
	report, err := preflight.Run(t.Context(), preflight.Options{
		Command: preflight.CommandRun, Dirs: []string{t.TempDir()}, DryRun: true, ManagedDir: t.TempDir(),
		Env:         []string{"HOME=" + inherited, "CLAUDE_CONFIG_DIR=" + inherited},
		JobCommand:  []string{"env", "-i", "claude", "-p", "go"},
		AccountHome: func() (string, error) { return account, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := report.Workspaces[0].Config, filepath.Join(account, ".claude.json"); got != want {
		t.Errorf("the config is %s, want %s", got, want)
	}
}
