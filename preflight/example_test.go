package preflight_test

import (
	"context"
	"fmt"
	"os"

	"claude-preflight/preflight"
)

func ExampleRun() {
	dir, _ := os.MkdirTemp("", "app")
	defer os.RemoveAll(dir)
	_ = os.Mkdir(dir+"/.claude", 0o755)
	_ = os.WriteFile(dir+"/.claude/settings.json", []byte(`{"permissions": {"deny": ["Write(secrets/**)"]}}`), 0o644)

	// For the main job, use CommandRun and os.Environ().
	report, err := preflight.Run(context.Background(), preflight.Options{
		Command: preflight.CommandAudit, Dirs: []string{dir}, Env: []string{"HOME=" + dir + "/home"},
	})
	fmt.Println(report.ExitCode, err)
	for _, f := range report.Workspaces[0].Findings {
		fmt.Println(f.Severity, f.ID, f.Replacement)
	}
	// Output:
	// 1 the configuration has findings
	// error unconsulted-path-rule "Edit(secrets/**)"
}
