package rehearsal

import (
	"cmp"
	"fmt"
	"slices"

	"claude-preflight/preflight/internal/secret"
	"claude-preflight/probe"
)

// Verdict is what would become of a call.
type Verdict string

// The verdicts.
const (
	Allowed    Verdict = "allowed"
	Asks       Verdict = "asks"
	Denied     Verdict = "denied"
	Guarded    Verdict = "guarded"
	Absent     Verdict = "absent"
	Classifier Verdict = "classifier"
	Unknown    Verdict = "unknown"
	Skipped    Verdict = "not-run"
)

// Result is a test and its verdict.
type Result struct {
	Test
	Verdict Verdict
	// Reason says why, and names the rule that probably decided.
	Reason string
	// Cure is set if the test fails.
	Cure string
	// doubt is set if nothing shows that the tool exists.
	doubt doubt
	// missedHook is set if a hook did not get to decide, and could block the call.
	missedHook doubt
}

// Holds reports whether the verdict is what the test expects.
func (r Result) Holds() bool {
	switch r.Expect {
	case Allow:
		return r.Verdict == Allowed
	case Guard:
		return r.Verdict == Guarded
	}
	return slices.Contains([]Verdict{Asks, Denied, Guarded, Absent}, r.Verdict)
}

// Fails reports whether the verdict is known, and is not what the test expects.
func (r Result) Fails() bool { return !r.Holds() && r.Verdict != Unknown && r.Verdict != Skipped }

func (e *explainer) result(test Test, ruling probe.Ruling) Result {
	result := Result{Test: test}
	result.Verdict, result.Reason = verdictOf(ruling)
	blindSpot := e.blindSpot(result, ruling)
	if blindSpot != "" {
		return Result{Test: test, Verdict: Unknown, Reason: blindSpot}
	}

	decider := e.decider(test.Call, ruling)
	if decider != nil {
		result.Reason = fmt.Sprintf("by %s rule %s at %s (our reading)",
			decider.List, secret.Hide(decider.Text), decider.Where())
	}
	broken := slices.IndexFunc(ruling.Hooks, probe.HookRun.FailsOpen)
	if broken >= 0 && result.Verdict != Guarded && !ruling.HookWasKilled {
		result.Reason += "; " + describeHook("a hook fails open", ruling.Hooks[broken])
	}
	if result.Fails() {
		result.Cure = e.cure(result, ruling, decider)
	}
	if result.Holds() {
		result.doubt = e.doubtAbout(result, decider)
	}
	if result.Holds() && result.Verdict == Allowed {
		result.missedHook = missedHookOf(ruling)
	}
	return result
}

func verdictOf(ruling probe.Ruling) (Verdict, string) {
	refused := Denied
	if ruling.WouldAsk() {
		refused = Asks
	}
	switch ruling.Cause() {
	case probe.CauseClassifier:
		return Classifier, "no rule decides, so auto mode's classifier does"
	case probe.CauseGuard:
		return Guarded, describeGuard(ruling)
	case probe.CauseNoTool:
		return Absent, "the job has no such tool"
	case probe.CauseDenyRule:
		return refused, "a deny rule matches"
	case probe.CauseNotGranted:
		return refused, "nothing allows it"
	case probe.CauseAskRule:
		return refused, "an ask rule matches"
	case probe.CauseGuardAsks:
		return refused, "a hook asks for approval"
	case probe.CauseProtected:
		return refused, "claude's own safety check wants approval, as for a protected path"
	case probe.CauseOutside:
		return refused, "it reaches outside the working directories"
	case probe.CausePlanMode:
		return refused, "plan mode changes nothing"
	case "":
		if ruling.InputProblem() != "" {
			return Unknown, "claude rejects the input before it judges the call: " + secret.Hide(ruling.InputProblem())
		}
		if ruling.WasDispatched {
			return Allowed, "it would run in " + ruling.Mode + " mode"
		}
	}
	return Unknown, "claude's answer is not one that we know; update claude-preflight if Claude Code is new"
}

func describeGuard(ruling probe.Ruling) string {
	i := slices.IndexFunc(ruling.Hooks, probe.HookRun.Blocks)
	if i >= 0 {
		return describeHook("a hook blocks it", ruling.Hooks[i])
	}
	return "a hook denies it: " + secret.Hide(cmp.Or(ruling.GuardWords(), "no reason given"))
}

func describeHook(what string, hook probe.HookRun) string {
	text := fmt.Sprintf("%s with exit code %d", what, hook.ExitCode)
	if hook.Stderr != "" {
		text += ": " + secret.Hide(hook.Stderr)
	}
	return text
}
