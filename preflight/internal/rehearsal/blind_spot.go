package rehearsal

import (
	"cmp"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// blindSpot says why the real job could treat the call otherwise than the jailed claude did, or returns "".
func (e *explainer) blindSpot(result Result, ruling probe.Ruling) string {
	return cmp.Or(e.hookBlindSpot(result, ruling), e.jobBlindSpot(result, ruling))
}

// hookBlindSpot is about a hook that could have blocked or approved the call, had the jail let it decide.
func (e *explainer) hookBlindSpot(result Result, ruling probe.Ruling) string {
	missed := missedHookOf(ruling)
	isSettled := result.Verdict == Guarded || result.Verdict == Absent ||
		ruling.Cause() == probe.CauseDenyRule && result.Expect != Guard
	switch {
	case ruling.BlockedByFailure() && missed == doubt{}:
		return "a hook breaks, which the jail may have caused, and its onFailure blocks the call; " +
			"have a command hook exit with code 2: " + secret.Hide(ruling.GuardWords())
	case missed == doubt{}, isSettled && !ruling.BlockedByFailure(), result.Expect == Allow && result.Holds():
		return ""
	case result.Expect == Deny && !ruling.BlockedByFailure():
		return missed.problem + ". " + addRules(settings.Deny, e.ruleFor(result.Call)) + " Or " + missed.cure
	}
	return missed.problem + "; " + missed.cure
}

// missedHookOf says why a hook did not get to decide, if one did not.
func missedHookOf(ruling probe.Ruling) doubt {
	stopped := "the jail stopped a hook that needs to " + secret.Hide(ruling.HookNeed)
	const decideFirst = "have the hook exit, or print its JSON decision, before that"
	switch {
	case strings.HasPrefix(ruling.HookNeed, "connect "):
		return doubt{problem: stopped, cure: decideFirst + "; a decision that a server makes cannot be tested"}
	case strings.HasPrefix(ruling.HookNeed, "chmod "):
		return doubt{problem: stopped, cure: decideFirst}
	case ruling.HookWasKilled:
		return doubt{problem: stopped, cure: decideFirst + ", or keep that file under ${TMPDIR:-/tmp}"}
	case ruling.HookTimedOut:
		return doubt{problem: "a hook ran into its timeout, which the jail may have caused",
			cure: "raise the hook's timeout, or have it wait for nothing before it decides"}
	}
	return doubt{}
}

// jobBlindSpot is about a part of the job that the jail lacks.
func (e *explainer) jobBlindSpot(result Result, ruling probe.Ruling) string {
	switch {
	case result.Verdict == Absent && e.mayRefuseStub(result.Call) && e.decider(result.Call, ruling) == nil:
		return "allowedMcpServers may have kept out our stub of the server, and not the server itself"
	case result.Expect == Guard:
		return ""
	case e.sandboxDecides(result.Call, ruling):
		return "no rule decides, and the job's sandbox may approve it, which the jail cannot show; " +
			"add a rule for this call, or set sandbox.autoAllowBashIfSandboxed to false"
	case result.Verdict == Allowed && ruling.Mode != claudecode.BypassMode && e.setsExportedVariable(result.Call):
		return "it sets a variable of the job's environment, and the jail cannot show whether claude asks about that; " +
			"use another name"
	case result.Verdict == Asks && e.Flags.PermissionPromptTool != "":
		return "no rule settles it, so the job's --permission-prompt-tool decides; add an allow or a deny rule"
	}
	return ""
}

func (e *explainer) mayRefuseStub(call Call) bool {
	server, _, isMCP := rule.SplitMCP(call.Tool)
	_, allowed := e.Setting("allowedMcpServers")
	return isMCP && allowed != nil && !slices.Contains(e.lostServers(), server)
}

func (e *explainer) sandboxDecides(call Call, ruling probe.Ruling) bool {
	undecided := []probe.Cause{probe.CauseNotGranted, probe.CauseOutside, probe.CauseClassifier}
	if !ruling.HasSandbox || call.Tool != "Bash" || !slices.Contains(undecided, ruling.Cause()) {
		return false
	}
	_, autoAllow := e.Setting("sandbox.autoAllowBashIfSandboxed")
	return !autoAllow.Is(jsontree.False)
}

// setsVariable matches a loop's variable, and an assignment that is not the prefix of a command.
var setsVariable = lazy.Regexp(`(?:^|[;&|({]|\bdo|\bthen)\s*(?:for\s+(\w+)\s+in\b|(\w+)=[^\s;&|]*\s*[;&|])`)

func (e *explainer) setsExportedVariable(call Call) bool {
	if call.Tool != "Bash" {
		return false
	}
	matches := setsVariable().FindAllStringSubmatch(call.target(e.anchors()), -1)
	return slices.ContainsFunc(matches, func(match []string) bool { return e.Getenv(match[1]+match[2]) != "" })
}
