package checks

import (
	"cmp"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

const projectSettingsName = ".claude/settings.json"

// Claude reads none of these.
var misnamedSettings = []string{
	".claude/settings.jsonc", ".claude/settings.json5", ".claude/settings.yaml", ".claude/settings.yml",
	".claude/settings.toml", ".claude/setting.json", ".claude/Settings.json", ".claude/settings",
	".claude/.settings.json", ".claude/.claude/settings.json", ".Claude/settings.json", "claude/settings.json",
}

var noSettings = Check{
	ID:  "no-settings",
	Doc: "No settings file and no flag gives the job any permission",
	Find: func(in *Input) []finding.Finding {
		if slices.ContainsFunc(in.Files, func(f *settings.File) bool { return f.Scope.InRepository() }) {
			return nil
		}
		f := finding.Finding{
			Severity: finding.Warning, Subject: projectSettingsName,
			Message: "there is no " + projectSettingsName + " and no permission flag, so the job has no rules",
			Cure:    "Check the checkout or the mount. If the job's flags grant its permissions, give them with --claude-arg.",
		}
		file := misnamedFile(in)
		if file != nil {
			f.Location, f.Message = file.Whole(), "claude does not read this file"
			f.Cure = "Rename it to " + projectSettingsName + ", as plain JSON."
			return []finding.Finding{f}
		}
		// An audit does not know the job's flags.
		if !in.OnMachine || hasPermissionsElsewhere(in) {
			return nil
		}
		if in.isGitIgnored(source.Name(in.Root, filepath.Join(in.Dir, projectSettingsName))) {
			f.Why = "Git ignores that file, so no checkout has it."
			f.Cure = "Commit it with `git add --force " + projectSettingsName + "` where it was written."
		}
		return []finding.Finding{f}
	},
}

func misnamedFile(in *Input) *source.File {
	for _, name := range misnamedSettings {
		file := source.Read(in.Root, filepath.Join(in.Dir, name))
		if file != nil && file.Err == nil {
			return file
		}
	}
	return nil
}

func hasPermissionsElsewhere(in *Input) bool {
	flags := in.Flags
	declares := func(f *settings.File) bool {
		return f.Scope == settings.Flag || f.Broken != nil || f.At("permissions") != nil
	}
	// Skills and agents can grant too, and they show that .claude is in place.
	skills, _ := in.Skills()
	return len(skills) > 0 || slices.ContainsFunc(in.Files, declares) || flags.Tools != nil ||
		flags.SettingSources != nil || cmp.Or(flags.PermissionMode, flags.PermissionPromptTool) != ""
}
