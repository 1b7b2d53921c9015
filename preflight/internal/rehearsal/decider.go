package rehearsal

import (
	"strings"
	"sync"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/suggest"
	"claude-preflight/probe"
)

// explainer puts claude's rulings into words. What it says of rules is a reading, and never changes a verdict.
type explainer struct {
	Job
	rules map[settings.List]*rule.Index[*settings.Entry]
	// wildcards are the Bash rules that the index cannot match, such as Bash(git * --force).
	wildcards map[settings.List][]*settings.Entry
	servers   func() []string
	// lostServers got no stub, since the job will not have their tools.
	lostServers func() []string
}

// These bound the work for one call.
const (
	maxWildcards = 500
	maxParts     = 20
)

func newExplainer(j Job) *explainer {
	e := &explainer{
		Job:         j,
		rules:       map[settings.List]*rule.Index[*settings.Entry]{},
		wildcards:   map[settings.List][]*settings.Entry{},
		servers:     sync.OnceValue(j.ServerNames),
		lostServers: sync.OnceValue(j.LostServers),
	}
	for _, list := range settings.Lists {
		e.rules[list] = rule.NewIndex[*settings.Entry]()
	}
	for _, account := range j.Accounts {
		for _, row := range account.Rows {
			if row.State.Lost() {
				continue
			}
			e.rules[row.List].Add(row.Placed, row.Entry)
			if row.HasInnerWildcard() && len(e.wildcards[row.List]) < maxWildcards {
				e.wildcards[row.List] = append(e.wildcards[row.List], row.Entry)
			}
		}
	}
	return e
}

// decider returns the declared rule that probably led to the ruling, or nil.
func (e *explainer) decider(call Call, ruling probe.Ruling) *settings.Entry {
	cause := ruling.Cause()
	switch {
	case cause == probe.CauseDenyRule, cause == probe.CauseNoTool:
		return e.matching(settings.Deny, call)
	case cause == probe.CauseAskRule, cause == probe.CauseNotGranted:
		return e.matching(settings.Ask, call)
	case ruling.WasDispatched:
		return e.matching(settings.Allow, call)
	}
	return nil
}

func (e *explainer) matching(list settings.List, call Call) *settings.Entry {
	for _, narrow := range e.asRules(call, list) {
		found := e.rules[list].Covering(rule.Placed{Rule: narrow, At: e.anchors(), Restricts: list.Restricts()})
		if len(found) > 0 {
			return found[0]
		}
		for _, entry := range e.wildcards[list] {
			if narrow.Fits(entry.Rule) {
				return entry
			}
		}
	}
	return nil
}

// asRules returns narrow rules. One of the list that covers any of them bears on the call.
func (e *explainer) asRules(call Call, list settings.List) []rule.Rule {
	target := call.target(e.anchors())
	rules := []rule.Rule{{Tool: call.Tool}}
	switch {
	case call.isPath():
		rules = append(rules, rule.Rule{Tool: suggest.GoverningTool(call.Tool), Spec: "/" + target})
		if list == settings.Deny {
			rules = append(rules, rule.Rule{Tool: "Read", Spec: "/" + target})
		}
	case call.Tool == "WebFetch":
		rules = append(rules, rule.Rule{Tool: call.Tool, Spec: "domain:" + hostOf(target)})
	case call.Tool == "Bash":
		rules = append(rules, rule.Rule{Tool: call.Tool, Spec: target})
		for part := range strings.FieldsFuncSeq(target, isShellOperator) {
			part = strings.TrimSpace(part)
			if part != "" {
				rules = append(rules, rule.Rule{Tool: call.Tool, Spec: part})
			}
		}
	case target != "":
		rules = append(rules, rule.Rule{Tool: call.Tool, Spec: target})
	}
	return rules[:min(len(rules), maxParts)]
}

func isShellOperator(c rune) bool { return strings.ContainsRune("&|;()<>`\n", c) }
