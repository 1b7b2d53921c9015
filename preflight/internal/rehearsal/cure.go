package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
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
		cure := addRules(settings.Deny, e.ruleFor(result.Call))
		if !e.RunHooks && e.hasGuards() {
			cure += " If a hook is to stop it, write `guard` and pass --run-hooks."
		}
		return cure
	}

	cause := ruling.Cause()
	server, _, isMCP := rule.SplitMCP(result.Call.Tool)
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
		at := suggest.Place{Dir: e.Dir, ShellDir: e.Dir, Home: e.Home}
		needed := at.CommandNeeds(result.Call.target(e.anchors()))
		return cmp.Or(needed.Obstacle.Cure, addRules(settings.Allow, needed.Rules...))
	}
	return addRules(settings.Allow, e.ruleFor(result.Call))
}

func (e *explainer) cureGuard(result Result, ruling probe.Ruling) string {
	switch {
	case e.StartsMinimal():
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

func addRules(list settings.List, rules ...string) string {
	var quoted []string
	for _, text := range rules {
		quoted = append(quoted, jsontree.Quote(text))
	}
	return fmt.Sprintf("Add %s to permissions.%s in .claude/settings.json.", strings.Join(quoted, ", "), list)
}

// A deny rule matches past these, and they can hold a credential.
var leadingAssignments = lazy.Regexp(`^(\w+=[\w./:-]* +)+`)

var escapePath = strings.NewReplacer(`\`, `\\\\`, "(", `\(`, ")", `\)`, "[", `\[`, "]", `\]`).Replace

// ruleFor returns the narrowest rule that matches the call.
func (e *explainer) ruleFor(call Call) string {
	target := call.target(e.anchors())
	switch {
	case call.isPath():
		anchor, path := e.shorten(target)
		return rule.Format(suggest.GoverningTool(call.Tool), cmp.Or(anchor, "/")+escapePath(asPattern(path, call)))
	case call.Tool == "WebFetch":
		return rule.Format(call.Tool, "domain:"+hostOf(target))
	case call.Tool == "WebSearch":
		return call.Tool
	case call.Tool == "Bash":
		target = leadingAssignments().ReplaceAllString(target, "")
	}
	return suggest.FormatRule(call.Tool, target)
}

// shorten returns a path from the job's directory, or else from the anchor "~/", or else as it is.
func (j Job) shorten(path string) (anchor, rest string) {
	switch {
	case source.Within(j.Dir, path):
		return "", source.Name(j.Dir, path)
	case source.Within(j.Home, path):
		return "~/", source.Name(j.Home, path)
	}
	return "", path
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
