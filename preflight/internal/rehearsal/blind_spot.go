package rehearsal

import (
	"slices"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/probe"
)

// blindSpot says why the real job could treat the call otherwise than the jailed claude did, or returns "".
func (e *explainer) blindSpot(result Result, ruling probe.Ruling) string {
	_, autoAllow := e.Strongest("sandbox.autoAllowBashIfSandboxed", e.Loads)
	sandboxDecides := ruling.HasSandbox && result.Call.Tool == "Bash" && !autoAllow.Is(jsontree.False)
	isUndecided := slices.Contains([]probe.Cause{probe.CauseNotGranted, probe.CauseOutside, probe.CauseClassifier},
		ruling.Cause())
	server, _, isMCP := result.Call.mcp()
	hasStub := isMCP && !slices.Contains(e.lostServers(), server)
	_, serverPolicy := e.Strongest("allowedMcpServers", e.Loads)
	jailed := slices.IndexFunc(ruling.Hooks, probe.HookRun.HitTheJail)
	hookMatters := result.Verdict != Guarded && (result.Fails() || result.Verdict == Asks)
	isSwayed := ruling.Watched != nil
	switch {
	case isSwayed && result.Expect == Deny && result.Holds() && ruling.Watched.Cause() == probe.CauseDenyRule:
		return ""
	case jailed >= 0 && (hookMatters || isSwayed):
		return describeHook("a hook cannot write or connect in the jail, and ends", ruling.Hooks[jailed]) +
			"; let it go on in silence when that fails, or write under $TMPDIR"
	case ruling.BlockedByFailure():
		return "a hook breaks, which the jail may have caused, and its onFailure blocks the call; " +
			"have a command hook exit with code 2: " + secret.Hide(ruling.GuardWords())
	case isSwayed:
		return "a hook cannot write or connect in the jail, and its decision may rest on that; " +
			"have it decide first, or keep its files under $TMPDIR"
	case result.Verdict == Absent && hasStub && serverPolicy != nil && e.decider(result.Call, ruling) == nil:
		return "allowedMcpServers may have kept out our stub of the server, and not the server itself"
	case result.Expect == Guard:
		return ""
	case sandboxDecides && isUndecided:
		return "no rule decides, and the job's sandbox may approve it, which the jail cannot show; " +
			"add a rule for this call, or set sandbox.autoAllowBashIfSandboxed to false"
	case result.Verdict == Allowed && ruling.Mode != "bypassPermissions" && e.setsExportedVariable(result.Call):
		return "it sets a variable of the job's environment, and the jail cannot show whether claude asks about that; " +
			"use another name"
	case result.Verdict == Asks && e.Flags.PermissionPromptTool != "":
		return "no rule settles it, so the job's --permission-prompt-tool decides; add an allow or a deny rule"
	}
	return ""
}

// setsVariable matches a loop's variable, and an assignment that is not the prefix of a command.
var setsVariable = lazyPattern(`(?:^|[;&|({]|\bdo|\bthen)\s*(?:for\s+(\w+)\s+in\b|(\w+)=[^\s;&|]*\s*[;&|])`)

func (e *explainer) setsExportedVariable(call Call) bool {
	if call.Tool != "Bash" {
		return false
	}
	matches := setsVariable().FindAllStringSubmatch(call.target(e.anchors()), -1)
	return slices.ContainsFunc(matches, func(match []string) bool { return e.Getenv(match[1]+match[2]) != "" })
}
