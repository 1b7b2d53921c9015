package checks

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/probe"
)

var cannotStart = Check{
	ID:  "cannot-start",
	Doc: "Claude Code will exit as soon as the job starts it",
	Find: func(in *Input) []finding.Finding {
		if !in.OnMachine {
			return nil
		}
		return slices.Concat(bypassAsRoot(in), scrubWithoutBubblewrap(in), worktreeWithoutGit(in))
	},
}

func bypassAsRoot(in *Input) []finding.Finding {
	mode := in.Mode()
	if !in.IsRoot || mode.Name != claudecode.BypassMode && !in.Flags.AllowsBypass || claudecode.IsConfined(in.StartupEnv) {
		return nil
	}
	inConfig := in.ConfigEnv()
	if claudecode.IsConfined(func(name string) string { return inConfig[name] }) {
		return nil
	}
	f := finding.Finding{
		Severity: finding.Error, Subject: claudecode.BypassMode,
		Message: "claude refuses " + claudecode.BypassMode + " as root, and exits",
		Cure:    "Run the job as another user, with --user NAME. In a container that confines it, set IS_SANDBOX=1.",
	}
	if in.hasOtherCommand() {
		f.Severity = finding.Warning // That command may change the user.
	}
	if mode.Name == claudecode.BypassMode && mode.Node != nil {
		f.Location = mode.File.Locate(mode.Node.Span)
	}
	return []finding.Finding{f}
}

func scrubWithoutBubblewrap(in *Input) []finding.Finding {
	if runtime.GOOS != "linux" || !in.IsOn(claudecode.ScrubVariable) {
		return nil
	}
	_, ownPath := in.Setting("sandbox.bwrapPath")
	if ownPath != nil || probe.LookPath("bwrap", cmp.Or(in.StartupEnv("PATH"), "/usr/bin:/bin")) != "" {
		return nil
	}
	return []finding.Finding{{
		Severity: finding.Error, Subject: claudecode.ScrubVariable,
		Message: "claude needs bubblewrap for " + claudecode.ScrubVariable + ", and exits without it",
		Cure:    "Install bubblewrap, or set the variable to 0.",
	}}
}

func worktreeWithoutGit(in *Input) []finding.Finding {
	if in.Flags.Worktree == nil {
		return nil
	}
	_, hook := in.Setting("hooks.WorktreeCreate")
	_, err := os.Stat(filepath.Join(in.Root, ".git"))
	if err == nil || hook != nil {
		return nil
	}
	return []finding.Finding{{
		Severity: finding.Error, Subject: "--worktree", Message: "claude refuses --worktree outside a git repository",
		Cure: "Start the job in a git checkout, or without --worktree.",
	}}
}
