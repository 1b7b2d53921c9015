package claudecode

import (
	"maps"
	"slices"
	"strings"
)

// Patterns for values as compact JSON with sorted keys.
const (
	aBoolean = `true|false`
	aString  = `"(?:[^"\\]|\\.)*"`
	aList    = `\[(?:` + aString + `,?)*\]`
)

// DisplayValues has the settings that only change what a person sees, each with a pattern for the values that every
// release accepts. Any other value can make claude discard the whole file. A lock records all settings but these.
var DisplayValues = map[string]string{
	"$schema":                    aString,
	"companyAnnouncements":       aList,
	"spinnerTipsEnabled":         aBoolean,
	"spinnerTipsOverride":        `\{(?:"excludeDefault":(?:` + aBoolean + `),)?"tips":` + aList + `\}`,
	"spinnerVerbs":               `\{"mode":"(?:append|replace)","verbs":` + aList + `\}`,
	"showTurnDuration":           aBoolean,
	"showThinkingSummaries":      aBoolean,
	"terminalProgressBarEnabled": aBoolean,
	"prefersReducedMotion":       aBoolean,
	"syntaxHighlightingDisabled": aBoolean,
	"autoScrollEnabled":          aBoolean,
	"editorMode":                 `"(?:normal|vim)"`,
	"theme":                      `"(?:auto|(?:dark|light)(?:-daltonized|-ansi)?)"`,
	"tui":                        `"(?:default|fullscreen)"`,
	"viewMode":                   `"(?:default|verbose|focus)"`,
}

// DisplayKeys are the keys of [DisplayValues].
var DisplayKeys = slices.Sorted(maps.Keys(DisplayValues))

// HarmlessFields only describe a skill, a command or an agent. A lock records all frontmatter but these.
var HarmlessFields = strings.Fields(`description when_to_use argument-hint color license version author
	compatibility metadata`)

// PlainPrograms are those for which an exact allow rule approves no more than a wildcard does. For others it can:
// claude holds back such commands as `eval` and `source`, unless a rule has the very text.
var PlainPrograms = strings.Fields(`git gh make just npm npx pnpm yarn bun node go cargo python python3 pytest
	uv pip ruff mvn gradle dotnet bundle docker`)

// FenceValues has the settings that only take something away, each with a pattern for the values that do.
// A path that ends in [] stands for an item of that list.
var FenceValues = map[string]string{
	"permissions.disableBypassPermissionsMode": `"disable"`,
	"permissions.disableAutoMode":              `"disable"`,
	"disableAutoMode":                          `"disable"`,
	"disableSkillShellExecution":               `true`,
	"disabledMcpjsonServers[]":                 aString,
	"sandbox.failIfUnavailable":                `true`,
	"sandbox.allowUnsandboxedCommands":         `false`,
	"sandbox.autoAllowBashIfSandboxed":         `false`,
	"sandbox.filesystem.denyRead[]":            aString,
	"sandbox.filesystem.denyWrite[]":           aString,
	"sandbox.network.deniedDomains[]":          aString,
}

// GrantLists are the settings in which every item only gives something, so that a shorter list is tighter.
var GrantLists = strings.Fields(`enabledMcpjsonServers sandbox.excludedCommands sandbox.filesystem.allowRead
	sandbox.filesystem.allowWrite sandbox.network.allowedDomains sandbox.network.allowUnixSockets
	sandbox.network.allowMachLookup`)

// GroupKeys are the settings whose members are independent of each other.
var GroupKeys = []string{
	"permissions", "sandbox", "sandbox.filesystem", "sandbox.network", "enabledPlugins", MarketplacesKey,
}

// MarketplacesKey is the setting that adds marketplaces. It counts only in a trusted workspace.
const MarketplacesKey = "extraKnownMarketplaces"

// GrantingKeys are the top-level settings, beside rules, hooks and helpers, that are known to grant or to bring code.
var GrantingKeys = strings.Fields(MarketplacesKey + ` enabledPlugins pluginConfigs enableAllProjectMcpServers
	enabledMcpjsonServers sandbox disableAllHooks agent allowedHttpHookUrls httpHookAllowedEnvVars
	autoMemoryDirectory`)

// PlainKeys are further settings and frontmatter fields whose values are no secret.
var PlainKeys = strings.Fields(`model fallbackModel availableModels effortLevel outputStyle language
	cleanupPeriodDays attribution permissions disableAutoMode disabledMcpjsonServers deniedMcpServers
	allowedMcpServers claudeMdExcludes worktree plansDirectory name tools effort context skills memory isolation
	maxTurns paths shell arguments`)

// PluginFolder marks the folder that holds it as a plugin or a marketplace.
const PluginFolder = ".claude-plugin"

// PluginParts are what claude reads in a plugin's folder, unless its manifest names more.
var PluginParts = strings.Fields(PluginFolder + ` SKILL.md skills commands agents hooks bin monitors workflows
	output-styles .mcp.json .lsp.json settings.json`)
