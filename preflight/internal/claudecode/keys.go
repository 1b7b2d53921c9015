package claudecode

import "strings"

// SettingsModes are the values of permissions.defaultMode.
var SettingsModes = strings.Fields("default acceptEdits plan auto dontAsk bypassPermissions")

// HookEvents are the keys under "hooks". DirectoryAdded is known from 2.1.246.
var HookEvents = strings.Fields(`PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit
	UserPromptExpansion SessionStart SessionEnd Stop StopFailure SubagentStart SubagentStop PreCompact PostCompact
	PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult
	ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged MessageDisplay DirectoryAdded`)

// HookFields has, for each type of hook, the field that it cannot do without.
var HookFields = map[string]string{
	"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "tool",
}

// PermissionKeys has the keys that bear on permissions, by the top-level key that holds them.
// That is far from all that claude knows.
var PermissionKeys = map[string][]string{
	"": {"permissions", "hooks", "sandbox", "disableAutoMode"},
	"permissions": {
		"allow", "ask", "deny", "additionalDirectories", "defaultMode", "disableBypassPermissionsMode", "disableAutoMode",
	},
	"hooks":   HookEvents,
	"sandbox": {"enabled", "failIfUnavailable", "allowUnsandboxedCommands"},
}

// RulesOnlyKey is the managed setting that drops the rules of all other files.
const RulesOnlyKey = "allowManagedPermissionRulesOnly"

// ManagedOnlyKeys count only in managed settings. Each is a path of keys.
var ManagedOnlyKeys = strings.Fields(RulesOnlyKey + ` allowManagedHooksOnly strictPluginOnlyCustomization
	disableSideloadFlags requiredMinimumVersion requiredMaximumVersion allowManagedMcpServersOnly
	allowAllClaudeAiMcps strictKnownMarketplaces blockedMarketplaces pluginSuggestionMarketplaces
	pluginTrustMessage disableCommandPluginSources allowedChannelPlugins channelsEnabled
	sandbox.filesystem.allowManagedReadPathsOnly sandbox.network.allowManagedDomainsOnly sandbox.bwrapPath
	sandbox.socatPath forceRemoteSettingsRefresh parentSettingsBehavior policyHelper wslInheritsWindowsSettings`)

// HookDroppingKeys are the managed settings that drop the hooks of all other files.
var HookDroppingKeys = strings.Fields("allowManagedHooksOnly disableAllHooks strictPluginOnlyCustomization")

// PersonalKeys do not count in a repository's settings.
var PersonalKeys = strings.Fields("autoMode")

// HelperKeys are the settings whose value is a command that claude runs. Each is a path of keys.
var HelperKeys = strings.Fields(`apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh
	otelHeadersHelper proxyAuthHelper processWrapper statusLine.command subagentStatusLine.command
	fileSuggestion.command`)

// A wrong type at one of these paths of keys makes every release discard the file.
// People make these mistakes; it is not a schema.
var (
	ObjectKeys  = strings.Fields("permissions env sandbox")
	ListKeys    = strings.Fields("permissions.allow permissions.ask permissions.deny")
	StringKeys  = strings.Fields("model apiKeyHelper")
	BooleanKeys = strings.Fields(`sandbox.enabled disableAllHooks enableAllProjectMcpServers includeCoAuthoredBy
		alwaysThinkingEnabled respectGitignore`)
)

// MaxSettingsSize is the size of the largest settings file that claude loads.
const MaxSettingsSize = 2 << 20

// Claude passes over a larger file in silence.
const (
	MaxSkillSize = 1_000_000
	// MaxAgentSize holds for commands too.
	MaxAgentSize = 1 << 20
)
