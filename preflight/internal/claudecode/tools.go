package claudecode

import (
	"slices"
	"strings"
)

// Tools are the built-in tools that rules name, past ones included. Newer releases have more.
// Of two that a misspelling resembles, the earlier is taken to be meant.
var Tools = strings.Fields(`Bash Read Edit Write Glob Grep WebFetch WebSearch Agent Task Skill
	Artifact AskUserQuestion BashOutput Cd CronCreate CronDelete CronList EndConversation EnterPlanMode
	EnterWorktree ExitPlanMode ExitWorktree KillBash KillShell LS LSP ListAgents ListMcpResourcesTool Monitor
	MultiEdit NotebookEdit NotebookRead PowerShell PushNotification ReadMcpResourceTool RemoteTrigger
	ReportFindings ScheduleWakeup SendMessage SendUserFile ShareOnboardingGuide SlashCommand TaskCreate TaskGet
	TaskList TaskOutput TaskStop TaskUpdate TodoRead TodoWrite ToolSearch WaitForMcpServers Workflow`)

// IsTool reports whether name is in Tools.
func IsTool(name string) bool { return slices.Contains(Tools, name) }

// RenamedTools maps a past name to the one that claude lists a rule under.
var RenamedTools = map[string]string{"Task": "Agent", "KillShell": "TaskStop"}

// PathRuleTools maps a tool whose path rules are never consulted to the tool whose rules govern it.
var PathRuleTools = map[string]string{
	"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Glob": "Read", "Grep": "Read",
}

// FileTools are those for which claude skips a rule with ":*" in it.
var FileTools = strings.Fields("Read Edit Write Glob NotebookRead NotebookEdit Cd")

// MainParameters has the input that a rule's specifier is matched against.
var MainParameters = map[string]string{
	"Bash": "command", "PowerShell": "command", "Read": "file_path", "Edit": "file_path", "Write": "file_path",
	"Grep": "path", "Glob": "path", "NotebookEdit": "notebook_path", "WebFetch": "url",
}

// BashParameters are the other inputs of Bash, which a deny or ask rule can match as Bash(name:value).
var BashParameters = strings.Fields("description timeout run_in_background dangerouslyDisableSandbox")

// ReadOnlyCommands run without an allow rule.
var ReadOnlyCommands = strings.Fields("ls cat echo pwd head tail grep wc which diff stat du")

// ExactAllowCommands are approved, in some forms, only by a rule with no wildcard.
var ExactAllowCommands = strings.Fields("find watch setsid ionice flock")
