package debrief

import (
	"fmt"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/probe"
)

// The kinds of finding.
var (
	CallDenied   = finding.Kind{ID: "call-denied", Doc: "A finished job was refused a call that nothing forbids"}
	CallBlocked  = finding.Kind{ID: "call-blocked", Doc: "A deny rule or a guard stopped a call of a finished job"}
	GuardFailed  = finding.Kind{ID: "guard-failed", Doc: "A guard failed, so a job's call went on unchecked"}
	ServerFailed = finding.Kind{ID: "server-failed", Doc: "An MCP server or a plugin did not load in a real session"}
	JobFailed    = finding.Kind{ID: "job-failed", Doc: "A job ended in an error, or hit a limit"}
	NoTranscript = finding.Kind{ID: "no-transcript", Doc: "A job's output can hide denials, and its transcript is gone"}

	Kinds = []finding.Kind{CallDenied, CallBlocked, GuardFailed, ServerFailed, JobFailed, NoTranscript}
)

var reasons = map[probe.Cause]string{
	probe.CauseDenyRule:   "a deny rule stopped it",
	probe.CauseGuard:      "a guard stopped it",
	probe.CauseNotGranted: "nothing granted it",
	probe.CauseAskRule:    "an ask rule covers it, and nobody could answer",
	probe.CauseGuardAsks:  "a hook asked about it, and nobody could answer",
	probe.CauseProtected:  "the path is protected",
	probe.CauseOutside:    "the path is outside the job's directories",
	probe.CausePlanMode:   "the job ran in plan mode",
	probe.CauseClassifier: "auto mode did not approve it",
	probe.CauseNoTool:     "the job had no such tool",
	probe.CauseUnknown:    "the output does not say why",
}

// Finding reports the denial.
func (d Denial) Finding() finding.Finding {
	times := ""
	if len(d.Repeats) > 1 {
		times = fmt.Sprintf(" %d times", len(d.Repeats))
	}
	if d.Cause.IsPolicy() {
		return finding.Finding{
			ID: CallBlocked.ID, Severity: finding.Note, Subject: d.Call,
			Message: fmt.Sprintf("%s was blocked%s: %s", d.Call, times, reasons[d.Cause]),
		}
	}
	cure := d.cure
	if d.Test != "" {
		cure += " The line for .claude/preflight.tests: " + d.Test
	}
	return finding.Finding{
		ID: CallDenied.ID, Severity: finding.Error, Subject: d.Call, Location: d.at, Cure: cure,
		Message: fmt.Sprintf("%s was denied%s: %s", d.Call, times, reasons[d.Cause]),
	}
}

// Findings reports all that went wrong in the sessions apart from refused calls, each thing once.
func Findings(sessions []Session, p *project.Project) []finding.Finding {
	var findings []finding.Finding
	seen := map[finding.Finding]bool{}
	for _, s := range sessions {
		for _, f := range s.findings(p) {
			if !seen[f] {
				findings = append(findings, f)
			}
			seen[f] = true
		}
	}
	return findings
}

func (s Session) findings(p *project.Project) []finding.Finding {
	found := serverFindings(s.Session)
	for _, server := range s.PendingServers {
		found = append(found, serverFinding(server, finding.Note,
			"was still starting when the job began, and no log shows that it connected",
			"Run debrief as the job's user, or prove the server with --live."))
	}
	if s.Failure != "" {
		found = append(found, s.failureFinding())
	}
	if s.Transcript == "" && !s.HasTurns && s.Failure != probe.FailureNoTurn {
		found = append(found, s.noTranscriptFinding())
	}
	for _, failed := range s.FailedGuards {
		found = append(found, guardFinding(failed, p))
	}
	return found
}

func (s Session) name() string { return strings.TrimSpace("session " + s.ID) }

func (s Session) failureFinding() finding.Finding {
	failure := shorten(s.Failure, false)
	f := finding.Finding{
		ID: JobFailed.ID, Severity: finding.Error, Subject: failure, Message: s.name() + " ended with " + failure,
	}
	switch s.Failure {
	case probe.EndingUnfinished:
		f.Message = s.name() + " stops in the middle of a turn"
		f.Cure = "The job was killed, hit a limit, or is still running. See its log."
	case probe.FailureNoTurn:
		f.Message = s.name() + " ended before it asked the model anything"
		f.Cure = "A hook blocked the prompt, or its slash command does not exist. The job's own output says which."
	case probe.FailureMaxTurns:
		f.Cure = "Raise --max-turns, or give the job less to do."
	case probe.FailureMaxBudget:
		f.Cure = "Raise --max-budget-usd, or give the job less to do."
	default:
		f.Cure = "The end of the job's own output has the error."
	}
	return f
}

func (s Session) noTranscriptFinding() finding.Finding {
	f := finding.Finding{
		ID: NoTranscript.ID, Severity: finding.Note, Subject: s.ID,
		Message: "the transcript of " + s.name() + " was not found, and plain json can hide denials",
		Cure:    "Run debrief as the job's user, or run the job with --output-format stream-json --verbose.",
	}
	if s.LacksResults {
		f.Severity = finding.Warning
		f.Why = "A background task ended this job, so the denials before that are not in the output."
	}
	return f
}

// guardFinding points at the hook in the settings. Its command and its output can be secret, and are not printed.
func guardFinding(failed probe.FailedGuard, p *project.Project) finding.Finding {
	name := shorten(failed.Name, false)
	how := "gave no usable answer"
	if failed.TimedOut {
		how = "timed out"
	} else if failed.ExitCode != 0 {
		how = fmt.Sprintf("failed with exit code %d", failed.ExitCode)
	}
	f := finding.Finding{
		ID: GuardFailed.ID, Severity: finding.Error, Subject: name,
		Message: "a " + name + " hook " + how + ", so it did not check the call",
		Why:     "Only exit code 2 or a JSON decision blocks a call.",
		Cure:    "Mend the hook, and prove it with a guard line and `claude-preflight test --run-hooks`.",
	}
	for _, guard := range guardsIn(p) {
		if command := guard.Node.Get("command"); command != nil && command.Text == failed.Command {
			f.Location = guard.file.Locate(command.Span)
			f.Excerpt = finding.Excerpt{}
		}
	}
	return f
}
