package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/suggest"
	"claude-preflight/probe"
)

// cure says how to make a failed test hold.
func (e *explainer) cure(result Result, ruling probe.Ruling, decider *settings.Entry) string {
	switch result.Expect {
	case Guard:
		return e.cureGuard(result, ruling)
	case Deny:
		cure := e.addRule(result.Call, settings.Deny)
		if !e.RunHooks && e.hasGuards() {
			cure += " If a hook is to stop it, write `guard` and pass --run-hooks."
		}
		return cure
	}

	cause := ruling.Cause()
	server, _, isMCP := result.Call.mcp()
	switch {
	case isMCP && slices.Contains(e.lostServers(), server):
		return "Mend the MCP server, or switch it on."
	case decider != nil:
		return fmt.Sprintf("Remove or narrow %s at %s, which beats any allow rule.",
			secret.Hide(decider.Text), decider.Where())
	case cause == probe.CauseDenyRule, cause == probe.CauseAskRule:
		return "Remove or narrow that rule, which beats any allow rule. `claude-preflight show` lists them all."
	case cause == probe.CauseGuard, cause == probe.CauseGuardAsks:
		return "Change the hook so that it lets this call through."
	case cause == probe.CauseProtected:
		return "No allow rule overrides that check. Have the job do without this call."
	case cause == probe.CausePlanMode:
		return "Start the job in another mode than plan."
	case cause == probe.CauseNoTool && slices.Contains(claudecode.OptInTools, result.Call.Tool):
		return fmt.Sprintf("Give the job's claude `--allowedTools %s`, or test the search as a Bash call.", result.Call.Tool)
	case cause == probe.CauseNoTool:
		return "Correct the tool's name, or stop the job's --tools or agent from leaving it out."
	case result.Call.Tool == "Bash":
		rules, instead := suggest.RulesForCommand(e.Dir, e.Home, result.Call.target(e.anchors()))
		return cmp.Or(instead, addRules(settings.Allow, rules...))
	}
	return e.addRule(result.Call, settings.Allow)
}

func (e *explainer) cureGuard(result Result, ruling probe.Ruling) string {
	switch {
	case e.hooksAreOff():
		return "Start the job without --bare, --safe-mode or their variables, which switch hooks off."
	case result.Verdict == Absent:
		return "Correct the tool's name, or write `deny`: no hook runs for a tool that the job lacks."
	case slices.ContainsFunc(ruling.Hooks, probe.HookRun.FailsOpen):
		return "Mend the hook, or install what it needs. Only exit code 2, or a decision to deny, blocks a call."
	case len(ruling.Hooks) > 0:
		return "Every hook let this call pass. Make one exit with code 2 for it, and check that its programs are installed."
	case result.Verdict == Denied && result.Call.isPath():
		return "Write `deny`: claude applies a path rule before any hook runs."
	}
	return "No PreToolUse hook ran for this call. Add one, or check its matcher, its `if`, " +
		"disableAllHooks and that its plugin is installed."
}

func (e *explainer) hasGuards() bool {
	return slices.ContainsFunc(e.loadedFiles(), func(file *settings.File) bool {
		return slices.ContainsFunc(file.Hooks, settings.Hook.IsGuard)
	})
}

func (e *explainer) addRule(call Call, list settings.List) string {
	return addRules(list, e.ruleFor(call))
}

func addRules(list settings.List, rules ...string) string {
	var quoted []string
	for _, text := range rules {
		quoted = append(quoted, jsontree.Quote(text))
	}
	return fmt.Sprintf("Add %s to permissions.%s in .claude/settings.json.", strings.Join(quoted, ", "), list)
}

// A deny rule matches past these, and they can hold a credential.
var leadingAssignments = lazyPattern(`^(\w+=[\w./:-]* +)+`)

var (
	escapeCommand = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace
	escapePath    = strings.NewReplacer(`\`, `\\\\`, "(", `\(`, ")", `\)`, "[", `\[`, "]", `\]`).Replace
)

// ruleFor returns the narrowest rule that matches the call.
func (e *explainer) ruleFor(call Call) string {
	target := call.target(e.anchors())
	switch {
	case call.isPath() && source.Within(e.Dir, target):
		return rule.Format(call.pathRuleTool(), "/"+escapePath(asPattern(source.Name(e.Dir, target), call)))
	case call.isPath() && source.Within(e.Home, target):
		return rule.Format(call.pathRuleTool(), "~/"+escapePath(asPattern(source.Name(e.Home, target), call)))
	case call.isPath():
		return rule.Format(call.pathRuleTool(), "/"+escapePath(asPattern(target, call)))
	case call.Tool == "WebFetch":
		return rule.Format(call.Tool, "domain:"+hostOf(target))
	case call.Tool == "WebSearch":
		return call.Tool
	case call.Tool == "Bash":
		target = leadingAssignments().ReplaceAllString(target, "")
	}
	return rule.Format(call.Tool, escapeCommand(target))
}

// asPattern makes the rule for a search cover all that lies below its directory.
func asPattern(path string, call Call) string {
	switch {
	case path == ".":
		return "**"
	case call.Tool == "Glob":
		return strings.TrimPrefix(rule.LiteralDir(path)+"/**", "./")
	}
	return path
}
