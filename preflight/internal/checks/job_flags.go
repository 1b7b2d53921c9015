package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

var allowlistInBypass = Check{
	ID:  "allowlist-in-bypass",
	Doc: "The job lists allowed tools in bypass mode, where the list limits nothing",
	Find: func(in *Input) []finding.Finding {
		if len(in.Flags.AllowedTools) == 0 || in.Flags.Tools != nil || in.Mode().Name != claudecode.BypassMode {
			return nil
		}
		return []finding.Finding{{
			Severity: finding.Warning, Subject: "--allowedTools",
			Message: "--allowedTools limits nothing in " + claudecode.BypassMode + " mode",
			Why:     "That mode allows every call that no rule denies.",
			Cure:    "Use --permission-mode dontAsk in its place, or name the job's only tools in --tools.",
		}}
	},
}

var asksAnswered = Check{
	ID:  "asks-answered",
	Doc: "A tool answers the job's permission prompts, so an ask rule is no denial",
	Find: func(in *Input) []finding.Finding {
		tool := in.Flags.PermissionPromptTool
		if tool == "" || in.Terminal {
			return nil
		}
		rows := in.Rows()
		i := slices.IndexFunc(rows, func(row *ledger.Row) bool { return row.List == settings.Ask })
		if i < 0 {
			return nil
		}
		return []finding.Finding{{
			Severity: finding.Note, Location: rows[i].Locate(), Subject: tool,
			Message: tool + " decides each call that no rule allows or denies",
			Why:     "With --permission-prompt-tool an ask is no longer a denial.",
			Cure:    "Put what must never run under permissions.deny.",
		}}
	},
}
