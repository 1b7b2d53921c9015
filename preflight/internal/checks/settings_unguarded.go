package checks

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
)

var settingsUnguarded = Check{
	ID:  "settings-unguarded",
	Doc: "In auto or bypass mode, no rule stops the agent from editing its own settings",
	Find: func(in *Input) []finding.Finding {
		// The repository says which mode its job is meant to have, even where a flag has to switch it on.
		file, node := in.Setting(claudecode.ModeKey)
		mode := node.Str()
		if in.Flags.PermissionMode != "" {
			mode, node = in.Flags.PermissionMode, nil
		}
		if mode != claudecode.AutoMode && mode != claudecode.BypassMode {
			return nil
		}
		guards := []string{"Edit(/.claude/settings.json)", "Edit(/.claude/settings.local.json)"}
		missing := slices.DeleteFunc(guards, in.restricts)
		if len(missing) == 0 {
			return nil
		}
		f := finding.Finding{
			Severity: finding.Warning, Subject: mode, Message: "in " + mode + " mode the agent can edit its own permissions",
			Cure: "Add " + quoteRules(missing) + " to permissions.deny in the project's settings.",
		}
		if node != nil {
			f.Location = file.Locate(node.KeySpan)
		}
		return []finding.Finding{f}
	},
}
