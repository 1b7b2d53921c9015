package checks

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/probe"
)

var cannotStart = Check{
	ID:  "cannot-start",
	Doc: "Claude Code will exit as soon as the job starts it",
	Find: func(in *Input) []finding.Finding {
		if !in.OnMachine {
			return nil
		}
		return slices.Concat(bypassAsRoot(in), scrubWithoutBubblewrap(in), refusedWorktree(in), absentPromptTool(in))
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

func refusedWorktree(in *Input) []finding.Finding {
	_, hook := in.Setting("hooks.WorktreeCreate")
	if in.Flags.Worktree == nil || hook != nil {
		return nil
	}
	f := finding.Finding{Severity: finding.Error, Subject: "--worktree"}
	_, err := os.Stat(filepath.Join(in.Root, ".git"))
	switch {
	case err != nil:
		f.Message = "claude refuses --worktree outside a git repository"
		f.Cure = "Start the job in a git checkout, or without --worktree."
	case claudecode.RefusesWorktreeName(*in.Flags.Worktree):
		f.Message = "claude refuses this name for --worktree, and exits"
		f.Cure = "Use up to 64 letters, digits, dots, underscores and dashes. A prompt goes before the flag."
	default:
		return nil
	}
	return []finding.Finding{f}
}

// absentPromptTool finds a --permission-prompt-tool that no server has. Claude looks it up at any first call.
func absentPromptTool(in *Input) []finding.Finding {
	tool := in.Flags.PermissionPromptTool
	server, _, isMCP := rule.SplitMCP(tool)
	if tool == "" || tool == claudecode.PromptsOverStdio || in.Terminal || isForeignServer(server) {
		return nil
	}
	f := finding.Finding{
		Severity: finding.Error, Subject: "--permission-prompt-tool",
		Message: "claude will not find the --permission-prompt-tool, and exits at the job's first call",
	}
	isDeclared := false
	for name := range in.declaredServers() {
		isDeclared = isDeclared || nameInRules(name) == server
	}
	switch {
	case !isMCP:
		f.Cure = "Name it as mcp__SERVER__TOOL."
		return []finding.Finding{f}
	case !isDeclared:
		f.Why, f.Cure = "No MCP server of that name is configured.", "Add it to .mcp.json or --mcp-config."
	case slices.Contains(in.LostServers(), server):
		f.Why, f.Cure = "Its MCP server does not start.", "Mend that server, or drop the flag."
	default:
		return nil
	}
	if mayGetOtherServers(in) {
		f.Severity, f.Message = finding.Warning, "unless its server comes from elsewhere, "+f.Message
	}
	return []finding.Finding{f}
}

// mayGetOtherServers reports whether a program, an agent or a policy can give the job servers that we do not see.
func mayGetOtherServers(in *Input) bool {
	_, managed := in.Setting("managedMcpServers")
	usesSDK := !in.Command.IsClaude && in.SDKClaude().Path != ""
	return in.hasOtherCommand() || usesSDK || in.sessionAgent() != nil || managed != nil
}
