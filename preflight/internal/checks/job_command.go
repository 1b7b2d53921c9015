package checks

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/shell"
)

var unprovenCommand = Check{
	ID:  "unproven-command",
	Doc: "The command after -- does not show which claude it starts, or how",
	Find: func(in *Input) []finding.Finding {
		f := finding.Finding{Severity: finding.Note, Subject: in.Command.Program}
		switch {
		case in.hasOtherCommand():
			f.Message = "cannot see how " + in.Command.Program + " starts claude, so its flags and binary were not proven"
		case in.Command.IsUnclear:
			f.Severity = finding.Warning
			f.Message = "tini can take the flags after it for its own, and then does not start claude as proven"
			f.Cure = "Put `--` before the command that tini starts."
		case len(in.NotInCommand) > 0:
			flag, _, _ := strings.Cut(in.NotInCommand[0], "=") // Its value can hold a secret.
			f.Severity = finding.Warning
			f.Message = "the proof has " + flag + " from --claude-arg, but the command will start without it"
			f.Cure = "Give the flag to claude after `--` instead."
		case in.Command.Package != "" && in.NpxClaude().Path == "":
			f.Message = "npx may fetch another release than the one proven, so only its flags were proven"
			f.Cure = "Install " + in.Command.Package + " in the project, or start claude itself."
		case in.Command.RunsBashEnv:
			f.Message = "bash runs the file in BASH_ENV first, and the variables that it sets were not proven"
			f.Cure = "Source that file before claude-preflight, and put `env -u BASH_ENV` before bash."
		default:
			return nil
		}
		return []finding.Finding{f}
	},
}

var startsElsewhere = Check{
	ID:  "starts-elsewhere",
	Doc: "The command after -- will start outside the directory that was proven",
	Find: func(in *Input) []finding.Finding {
		if in.Elsewhere == "" {
			return nil
		}
		f := finding.Finding{
			Severity: errorIf(in.Command.IsClaude), Subject: in.Command.Program,
			Message: in.Command.Program + " will start in " + in.Elsewhere + ", not in the workspace",
			Why:     "Claude reads the project's settings only where it starts.",
			Cure:    "Run `cd " + shell.Quote(in.Dir) + "` first.",
		}
		if in.Command.Dir != "" {
			f.Cure = "Give env -C the directory " + shell.Quote(in.Dir) + "."
		}
		return []finding.Finding{f}
	},
}

var sdkMismatch = Check{
	ID:  "sdk-mismatch",
	Doc: "The workspace's Agent SDK starts another release than the one proven",
	Find: func(in *Input) []finding.Finding {
		if in.Version == "" || in.Claude != "" || in.Command.IsClaude {
			return nil
		}
		sdk := in.SDKClaude()
		if sdk.Version == "" || sdk.Version == string(in.Version) {
			return nil
		}
		return []finding.Finding{{
			Severity: finding.Warning, Subject: sdk.Version,
			Message: "the Agent SDK starts its own Claude Code " + sdk.Version + ", but " + string(in.Version) + " was proven",
			Cure:    "If the job uses the SDK, pass --claude " + shell.Quote(sdk.Path) + ", and if not, --claude claude.",
		}}
	},
}
