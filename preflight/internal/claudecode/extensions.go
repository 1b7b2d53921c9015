package claudecode

import "strings"

// The first release that is known to have each behaviour of hooks and agents.
const (
	// MatcherHyphens takes a matcher with a hyphen as a name. Before, it was a pattern.
	MatcherHyphens Version = "2.1.195"
	// UserHookSwitchHolds lets no project file undo the user's disableAllHooks.
	UserHookSwitchHolds Version = "2.1.358"
	// AgentHooksCheckedApart keeps an agent's sound hooks beside a faulty one, and drops an agent with a faulty guard.
	// It keeps a plugin's too.
	AgentHooksCheckedApart Version = "2.1.358"
	// AfterAgentHooksAllOrNothing follows the last release known to drop all of an agent's hooks over one fault.
	AfterAgentHooksAllOrNothing Version = "2.1.247"
	// SystemBubblewrapFirst takes a bwrap in one of the SystemDirs before one that stands earlier on PATH.
	SystemBubblewrapFirst Version = "2.1.358"
	// AfterFirstBubblewrap follows the last release known to take the first bwrap on PATH.
	AfterFirstBubblewrap Version = "2.1.247"
)

// SystemDirs is a PATH of the folders that hold a system's own programs.
const SystemDirs = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// DisableHooksKey is the setting that switches all hooks off.
const DisableHooksKey = "disableAllHooks"

// Variables that bear on hooks and plugins.
const (
	// ShellPrefixVariable names a program through which claude starts hooks and servers.
	ShellPrefixVariable = "CLAUDE_CODE_SHELL_PREFIX"
	// KeepDirVariable undoes a cd after each command.
	KeepDirVariable = "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"
	// SyncPluginsVariable has claude fetch the enabled plugins before its first turn.
	SyncPluginsVariable = "CLAUDE_CODE_SYNC_PLUGIN_INSTALL"
	// PluginCacheVariable moves the installed plugins, and PluginSeedVariable lists folders with more.
	PluginCacheVariable = "CLAUDE_CODE_PLUGIN_CACHE_DIR"
	PluginSeedVariable  = "CLAUDE_CODE_PLUGIN_SEED_DIR"
)

// ToolEvents are the hook events whose matcher and "if" are about a tool call.
var ToolEvents = strings.Fields("PreToolUse PostToolUse PostToolUseFailure PermissionRequest PermissionDenied")

// ImaginedHookVariables are read by many hooks, and set by no release.
var ImaginedHookVariables = strings.Fields("CLAUDE_TOOL_INPUT CLAUDE_TOOL_NAME CLAUDE_TOOL_OUTPUT CLAUDE_FILE_PATH")

// RemoteServerTypes are the types of MCP server that have a url in the place of a command.
var RemoteServerTypes = strings.Fields("http streamable-http sse ws")

// ReservedServerNames belong to claude's own MCP servers. A declared server with such a name is skipped.
var ReservedServerNames = strings.Fields("workspace claude-in-chrome computer-use")

// ForeignServerPrefixes start the names of servers that plugins, an account or GitHub's action bring.
var ForeignServerPrefixes = strings.Fields("plugin_ claude_ai_ Claude_ github_")

// BuiltInMarketplaces end the ids of plugins that need no installing.
var BuiltInMarketplaces = strings.Fields("builtin inline skills-dir")
