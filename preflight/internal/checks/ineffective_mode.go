package checks

import (
	"cmp"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/settings"
)

var ineffectiveMode = Check{
	ID:  "ineffective-mode",
	Doc: "The job will not have the permission mode that is declared for it",
	Find: func(in *Input) []finding.Finding {
		declared := in.declaredMode()
		if declared.Name == "" || in.OnMachine && claudecode.CurrentMode(declared.Name) == in.Mode().Name {
			return nil
		}
		cause := in.barTo(declared)
		if cause == nil {
			return nil
		}
		f := finding.Finding{
			Severity: finding.Warning, Subject: declared.Name, Message: "claude ignores this mode here",
			Why: cause.why, Cure: cause.cure,
		}
		// An audit does not know the job's flags, which may well choose the mode.
		if in.OnMachine {
			// The SDK's options, which we cannot see, may choose it too.
			f.Severity = errorIf(declared.File == nil || !in.sdkChoosesMode())
			f.Message = "the job will start in " + in.Mode().Name + " mode, not in " + declared.Name
		}
		if declared.Node != nil {
			f.Location = declared.File.Locate(declared.Node.Span)
		}
		return []finding.Finding{f}
	},
}

// declaredMode returns the mode that the job's flags ask for, or else its settings. Its name can be empty.
func (in *Input) declaredMode() Mode {
	if in.Flags.PermissionMode != "" {
		return Mode{Name: in.Flags.PermissionMode}
	}
	file, node := in.Strongest(claudecode.ModeKey, func(f *settings.File) bool {
		return in.Loads(f) && (f.Scope.InRepository() || f.Scope == settings.Flag)
	})
	if node == nil {
		file, node = in.Setting(claudecode.ModeKey)
	}
	return Mode{Name: node.Str(), File: file, Node: node}
}

// barTo says what keeps the job out of a declared mode, or returns nil.
func (in *Input) barTo(mode Mode) *bar {
	if in.IsOn(claudecode.ScrubVariable) {
		return &bar{
			claudecode.ScrubVariable + " forces the default mode.",
			"Set it to 0, or drop the mode and allow what the job needs.",
		}
	}
	var disabled *bar
	switch mode.Name {
	case claudecode.BypassMode:
		disabled = in.barToBypass()
	case claudecode.AutoMode:
		disabled = in.barToAuto()
	}
	if mode.File == nil {
		return disabled
	}
	return cmp.Or(disabled, in.barToSetting(mode))
}

func (in *Input) barToSetting(mode Mode) *bar {
	cure := "Start the job with --permission-mode " + mode.Name +
		", and give claude-preflight the same flag after `--` or with --claude-arg."
	winner, _ := in.Setting(claudecode.ModeKey)
	switch {
	case in.sdkChoosesMode():
		return &bar{
			"This release of the Agent SDK passes its own mode.",
			"Set its permissionMode option, and give claude-preflight --claude-arg=--permission-mode=" + mode.Name + ".",
		}
	case winner != mode.File:
		return &bar{"The managed settings in " + winner.Name + " choose the mode.", cure}
	case in.remoteIgnores(mode.Name):
		return &bar{"With " + claudecode.RemoteVariable + " on, no setting can choose this mode.", cure}
	case !in.ignoresMode(mode.File):
		return nil
	case mode.Name == claudecode.BypassMode:
		since := string(claudecode.RepositoryBypassIgnored)
		return &bar{"Since Claude Code " + since + ", a repository cannot switch this mode on.", cure}
	}
	return &bar{"A repository cannot switch this mode on.", cure}
}
