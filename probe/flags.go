package probe

import (
	"slices"
	"strings"
)

// Flags are those of claude's command-line flags that decide what a job may do.
type Flags struct {
	Settings        string  // a file, or JSON
	SettingSources  *string // nil if absent; empty switches all three sources off
	AllowedTools    []string
	DisallowedTools []string
	AddDirs         []string
	// ReplacedSettings are the earlier values of --settings, which claude does not read.
	ReplacedSettings []string
	// PermissionMode is also set by --dangerously-skip-permissions, which wins over --permission-mode.
	PermissionMode string
	// SecondMode is the --permission-mode that lost in that way. It counts if bypass mode is switched off.
	SecondMode string
	// AllowsBypass is --allow-dangerously-skip-permissions, which offers that mode without starting in it.
	AllowsBypass         bool
	PermissionPromptTool string

	// OnlyAnswers is true for --help and --version, which start no session.
	OnlyAnswers bool

	Print      bool
	Bare       bool
	SafeMode   bool
	Restricted bool     // also switches the setting sources off
	Tools      []string // nil if absent; each value can be a list
	Agent      string
	Agents     string // a file, or JSON
	Model      string
	Worktree   *string // nil if absent; empty lets claude choose the name

	MCPConfigs      []string // each a file, or JSON
	StrictMCPConfig bool
	PluginDirs      []string
	PluginURLs      []string
}

// ParseFlags picks the [Flags] out of claude's arguments, and leaves the rest behind.
func ParseFlags(args []string) (Flags, error) {
	var flags Flags
	var skipsPermissions bool
	line := commandLine{rest: args}
	for line.nextFlag() {
		switch line.name {
		case "--settings":
			if flags.Settings != "" {
				flags.ReplacedSettings = append(flags.ReplacedSettings, flags.Settings)
			}
			flags.Settings = line.value()
		case "--setting-sources":
			flags.SettingSources = new(line.value())
		case "--allowedTools", "--allowed-tools":
			flags.AllowedTools = append(flags.AllowedTools, line.values()...)
		case "--disallowedTools", "--disallowed-tools":
			flags.DisallowedTools = append(flags.DisallowedTools, line.values()...)
		case "--add-dir":
			flags.AddDirs = append(flags.AddDirs, line.values()...)
		case "--permission-mode":
			flags.PermissionMode = line.value()
		case "--dangerously-skip-permissions":
			skipsPermissions = true
		case "--allow-dangerously-skip-permissions":
			flags.AllowsBypass = true
		case "--permission-prompt-tool":
			flags.PermissionPromptTool = line.value()
		case "-p", "--print":
			flags.Print = true
		case "-h", "--help", "-v", "--version":
			flags.OnlyAnswers = true
		case "--bare":
			flags.Bare = true
		case "--safe-mode":
			flags.SafeMode = true
		case "--restricted":
			flags.Restricted = true
		case "--tools":
			flags.Tools = append(flags.Tools, line.values()...)
		case "--agent":
			flags.Agent = line.value()
		case "--agents":
			flags.Agents = line.value()
		case "--model":
			flags.Model = line.value()
		case "-w", "--worktree":
			flags.Worktree = new(line.optionalValue())
		case "--mcp-config":
			flags.MCPConfigs = append(flags.MCPConfigs, line.values()...)
		case "--strict-mcp-config":
			flags.StrictMCPConfig = true
		case "--plugin-dir":
			flags.PluginDirs = append(flags.PluginDirs, line.value())
		case "--plugin-url":
			flags.PluginURLs = append(flags.PluginURLs, line.value())
		case "--system-prompt", "--append-system-prompt", "--append-subagent-system-prompt", "-n", "--name":
			line.value() // Free text, which may look like a flag.
		}
	}
	flags.Bare = flags.Bare || hasWord(args, "--bare")
	flags.SafeMode = flags.SafeMode || hasWord(args, "--safe-mode")
	if skipsPermissions {
		flags.SecondMode = flags.PermissionMode
		flags.PermissionMode = "bypassPermissions"
	}
	if flags.Restricted {
		flags.SettingSources = new("")
	}
	return flags, line.err
}

// hasWord looks for a flag as claude does before it parses its arguments, and so finds it in another flag's value too.
func hasWord(args []string, flag string) bool {
	at, end := slices.Index(args, flag), slices.Index(args, "--")
	return at >= 0 && (end < 0 || at < end)
}

// Loads reports whether --setting-sources leaves "user", "project" or "local" switched on.
func (f Flags) Loads(source string) bool {
	isSource := func(name string) bool { return strings.TrimSpace(name) == source }
	return f.SettingSources == nil || slices.ContainsFunc(strings.Split(*f.SettingSources, ","), isSource)
}

// VerdictArgs returns the flags that decide whether a call is allowed. It leaves out --settings, and those that
// start programs, make a worktree, switch hooks off or hand the asking to someone else.
func (f Flags) VerdictArgs() []string {
	args := slices.Concat(f.args(), attach("--tools", f.Tools...))
	args = append(args, attachIfSet("--agent", f.Agent)...)
	return append(args, attachIfSet("--model", f.Model)...)
}

// args returns the flags that decide which rules load, or that claude can refuse before it gets to them.
func (f Flags) args() []string {
	args := slices.Concat(
		attach("--allowedTools", f.AllowedTools...),
		attach("--disallowedTools", f.DisallowedTools...),
		attach("--add-dir", f.AddDirs...),
		attachIfSet("--permission-mode", f.PermissionMode),
		attachIfSet("--agents", f.Agents),
	)
	if f.Restricted {
		args = append(args, "--restricted")
	}
	if f.SettingSources != nil {
		args = append(args, attach("--setting-sources", *f.SettingSources)...)
	}
	return args
}

// attach joins each value to its flag, so that no value can be read as a flag or a prompt.
func attach(name string, values ...string) (args []string) {
	for _, value := range values {
		args = append(args, name+"="+value)
	}
	return args
}

func attachIfSet(name, value string) []string {
	if value == "" {
		return nil
	}
	return attach(name, value)
}
