package debrief

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// Denial is a refused call with its repeats, fit to be shown.
type Denial struct {
	Call  string
	Cause probe.Cause
	Count int
	// Rules together would allow the call. There are none if no safe rule can.
	Rules []string
	// Test is the line for the file of permission tests, if the call can be written as one.
	Test string

	cure string
	// at is the declared rule that the cure is about, if there is one.
	at finding.Location
}

// Denials explains the refusals of all the sessions, and joins their repeats. The settings are those that the
// project has now, so they sharpen a cause or hold back a rule, and never excuse a refusal.
func Denials(sessions []Session, p *project.Project) []Denial {
	declared := declaredIn(p)
	type key struct {
		call  string
		cause probe.Cause
	}
	var denials []Denial
	places := map[key]int{}
	for _, s := range sessions {
		dir := cmp.Or(s.Dir, p.Dir)
		for _, refusal := range s.Refusals() {
			at := place{dir: dir, shellDir: cmp.Or(refusal.Dir, dir), home: p.Home}
			d := explain(refusal, at, declared)
			if i, isRepeat := places[key{d.Call, d.Cause}]; isRepeat {
				denials[i].Count += d.Count
				continue
			}
			places[key{d.Call, d.Cause}] = len(denials)
			denials = append(denials, d)
		}
	}
	return denials
}

func explain(refusal probe.Refusal, at place, declared declared) Denial {
	call := rule.Format(refusal.Tool, at.subject(refusal.Attempt))
	d := Denial{Call: shown(call, refusal.IsCut), Cause: refusal.Cause, Count: refusal.Count}
	if d.Cause.IsPolicy() {
		return d
	}
	d.Test = at.testLine(refusal.Attempt)

	needed := at.needs(refusal.Attempt)
	restriction := declared.restriction(needed.rules)
	if d.Cause == probe.CauseNotGranted && !refusal.IsExact {
		d.Cause = sharpen(needed, restriction)
	}
	switch {
	case cures[d.Cause] != "":
		d.cure = cures[d.Cause]
	case restriction != nil:
		d.at = restriction.Locate()
		d.cure = "No allow rule wins over this " + string(restriction.List) + " rule. Remove or narrow it " +
			"if the job needs the call."
	case d.Cause == probe.CauseAskRule:
		d.cure = "No allow rule wins over an ask rule. Remove or narrow that rule if the job needs the call."
	case needed.obstacle.cure != "":
		d.cure = needed.obstacle.cure
	case d.Cause == probe.CauseUnknown && declared.hasGuard:
		d.cure = maybeGuard.cure
	default:
		d.Rules, d.cure = suggest(needed, declared)
	}
	return d
}

// sharpen picks among the reasons for asking that claude gave one name.
func sharpen(needed need, restriction *settings.Entry) probe.Cause {
	switch {
	case restriction != nil && restriction.List == settings.Ask:
		return probe.CauseAskRule
	case needed.isOutside:
		return cmp.Or(needed.obstacle.cause, probe.CauseOutside)
	}
	return cmp.Or(needed.obstacle.cause, probe.CauseNotGranted)
}

// cures are for the causes that no allow rule mends.
var cures = map[probe.Cause]string{
	probe.CauseGuardAsks: "No allow rule wins over that. Have the hook allow or deny the call.",
	probe.CauseProtected: protectedPath.cure,
	probe.CausePlanMode:  "Start the job in another --permission-mode.",
	probe.CauseNoTool: "Check --tools, --disallowedTools, the deny rules for the whole tool, and that its MCP server " +
		"starts. If the job is not meant to have it, waive this.",
}

// suggest returns the fewest rules that the settings lack, if they are fit to be copied.
func suggest(needed need, declared declared) (rules []string, cure string) {
	rules = slices.DeleteFunc(slices.Clone(needed.rules), declared.allows)
	isAllowed := len(rules) == 0 || needed.whole != "" && declared.allows(needed.whole)
	if isAllowed {
		rules = needed.rules
	}
	if len(rules) > 1 && needed.whole != "" && !isAltered(needed.whole) {
		rules = []string{needed.whole}
	}
	switch {
	case slices.ContainsFunc(rules, func(text string) bool { return secret.Hide(text) != text }):
		return nil, hasSecret.cure
	case slices.ContainsFunc(rules, isAltered), slices.ContainsFunc(rules, declared.isDead):
		return nil, noNarrow.cure
	case isAllowed:
		return rules, "The settings allow it now. If they did then, the job did not load them, as in an untrusted " +
			"workspace: start it with `claude-preflight run`."
	}
	var quoted []string
	for _, text := range rules {
		quoted = append(quoted, strconv.QuoteToGraphic(text))
	}
	return rules, "If the job needs it, add " + strings.Join(quoted, ", ") + " to permissions.allow in " +
		".claude/settings.json."
}
