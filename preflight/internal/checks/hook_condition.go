package checks

import (
	"cmp"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/spelling"
)

var (
	exactToolName = lazy.Regexp(`^[\w-]+$`)
	// secondRule finds where the second rule starts in "Bash(a)|Bash(b)", which parses as one rule.
	secondRule = lazy.Regexp(`\)\s*(?:[|&,;]+|(?i:or|and))?\s*([A-Z]\w+)\(`)
)

// conditionFault says why a hook's "if" cannot be true.
func conditionFault(hook settings.Hook) *diagnosis {
	condition := hook.Node.Get("if").Str()
	if condition == "" {
		return nil
	}
	fault := &diagnosis{effect: `never runs: its "if" cannot match`, certain: true}
	parsed := rule.Parse(condition)
	isWhole := parsed.Flaw == rule.Sound || parsed.Flaw == rule.EmptySpec
	second := secondRule().FindStringSubmatch(parsed.RawSpec)
	meant := spelling.LikelyMeant(parsed.Tool, claudecode.Tools)
	switch {
	case !slices.Contains(claudecode.ToolEvents, hook.Event):
		fault.why, fault.cure = `An "if" is only for the events of a tool call.`, "Remove it."
	case !isWhole || !exactToolName().MatchString(parsed.Tool) || second != nil && claudecode.IsTool(second[1]):
		fault.why = `An "if" is exactly one rule, with the tool's whole name, as in "Bash(git push *)".`
		fault.cure = "Write one hook for each rule."
	case meant != "":
		fault.replacement = rule.Format(meant, parsed.RawSpec)
		fault.why, fault.cure = "It has to spell the tool's name exactly.", "Use "+jsontree.Quote(fault.replacement)+"."
	case isWholeServer(parsed.Tool):
		fault.why = `An "if" that names a server does not cover its tools.`
		fault.cure = `Remove it, and use a matcher such as "mcp__server__.*".`
	case excludes(hook.Matcher.Str(), parsed):
		fault.why = `The matcher leaves out the tool that the "if" names, and here one tool does not stand for another.`
		fault.cure = "Name the same tool in both."
		// People often repeat a hook for Windows, and nothing is lost with that copy.
		fault.certain = parsed.Tool != "PowerShell"
	case parsed.Tool == "Bash" && strings.Contains(parsed.Spec, "*|") && shell.IsCompound(parsed.Spec):
		fault.why, fault.cure = `In a rule, "|" does not mean "or".`, "Write one hook for each command."
		fault.certain = false
	default:
		return nil
	}
	return fault
}

// excludes reports whether a matcher is a list of known tools, without the rule's.
func excludes(matcher string, condition rule.Rule) bool {
	if len(matcher) > maxMatcher || !nameList().MatchString(matcher) {
		return false
	}
	return !slices.ContainsFunc(matcherNames(matcher), func(name string) bool {
		return !claudecode.IsTool(name) || cmp.Or(claudecode.RenamedTools[name], name) == condition.CurrentTool()
	})
}
