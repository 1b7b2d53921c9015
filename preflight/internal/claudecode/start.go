package claudecode

import (
	"slices"
	"strings"
)

// ModeKey is the path of the setting that chooses the permission mode.
const ModeKey = "permissions.defaultMode"

// The permission modes that we have to tell apart.
const (
	DefaultMode = "default"
	AutoMode    = "auto"
	BypassMode  = "bypassPermissions"
)

// CurrentMode returns the name under which claude reports a mode.
func CurrentMode(name string) string {
	if name == "manual" {
		return DefaultMode
	}
	return name
}

// The first release with each way to choose a mode.
const (
	// TerminalStartsInAuto starts a terminal session in auto mode when nothing chooses another.
	TerminalStartsInAuto Version = "2.1.300"
	// IgnoredModeFallsThrough takes the user's mode when it ignores the repository's. Before, it took neither.
	IgnoredModeFallsThrough Version = "2.1.257"
	// SDKKeepsDefaultMode comes with an Agent SDK that no longer passes --permission-mode default of its own accord.
	// It is only known to be after 2.1.246.
	SDKKeepsDefaultMode Version = "2.1.247"
	// HaikuHasAuto resolves the alias "haiku" to a model that has auto mode. It is only known to be after 2.1.246.
	HaikuHasAuto Version = "2.1.247"
)

// Variables that decide whether and how claude starts.
const (
	// ScrubVariable forces the default mode, and on Linux needs bubblewrap.
	ScrubVariable = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
	// BareVariable and SafeModeVariable do as --bare and --safe-mode.
	BareVariable     = "CLAUDE_CODE_SIMPLE"
	SafeModeVariable = "CLAUDE_CODE_SAFE_MODE"
	// RemoteVariable marks a cloud session, in which no setting can choose a mode that [NeedsFlagWhenRemote].
	// Claude takes it from its environment alone.
	RemoteVariable = "CLAUDE_CODE_REMOTE"
)

// NeedsFlagWhenRemote reports whether only a flag can choose this mode under RemoteVariable.
func NeedsFlagWhenRemote(mode string) bool { return mode == BypassMode || mode == "dontAsk" }

// PromptsOverStdio is the --permission-prompt-tool that names no tool, and asks the program that started claude.
const PromptsOverStdio = "stdio"

// NamesPullRequest reports whether claude takes the value of --worktree for a pull request.
func NamesPullRequest(name string) bool {
	return strings.HasPrefix(name, "#") || strings.Contains(name, "://")
}

// RefusesWorktreeName reports whether claude exits over this value of --worktree.
func RefusesWorktreeName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	isRefused := func(part string) bool {
		return part == "" || part == "." || part == ".." || strings.Trim(part, allowed) != ""
	}
	if name == "" || NamesPullRequest(name) {
		return false
	}
	return len(name) > 64 || slices.ContainsFunc(strings.Split(name, "/"), isRefused)
}

// IsTrue reports whether claude takes a variable's value for true.
func IsTrue(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// IsConfined reports whether the variables tell claude that it is in a sandbox, where even root may bypass the prompts.
func IsConfined(getenv func(name string) string) bool {
	return getenv("IS_SANDBOX") == "1" || IsTrue(getenv("CLAUDE_CODE_BUBBLEWRAP"))
}

// Claude replaces Opus 4 and 4.1 with a current model, so they are not listed.
var modelsWithoutAuto = []string{"claude-3", "claude-haiku-4-5", "claude-sonnet-4-5", "claude-opus-4-5"}

// LacksAutoMode reports whether a model, by its name or alias, is known to have no auto mode.
func (v Version) LacksAutoMode(model string) bool {
	isOf := func(family string) bool { return strings.Contains(model, family) }
	return slices.ContainsFunc(modelsWithoutAuto, isOf) || model == "haiku" && v.Lacks(HaikuHasAuto)
}

// BuiltInAgents can be the session's agent with no file.
var BuiltInAgents = strings.Fields("claude claude-code-guide Explore general-purpose Plan statusline-setup")

// ReadOnlyAgents are the built-in agents that lack the WritingTools.
var (
	ReadOnlyAgents = strings.Fields("Explore Plan")
	WritingTools   = strings.Fields("Edit MultiEdit NotebookEdit Write")
)

// BareTools are the only built-in tools under --bare.
var BareTools = strings.Fields("Bash Edit Read")

// UnrestrictedTools are left out under --restricted, unless --tools names them.
var UnrestrictedTools = strings.Fields("Bash PowerShell Monitor WebFetch")

// CommandTools are the tools that Bash rules govern.
var CommandTools = strings.Fields("Bash Monitor")
