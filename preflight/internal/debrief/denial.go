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
	"claude-preflight/preflight/internal/suggest"
	"claude-preflight/probe"
)

// Denial is a refused call with its repeats, fit to be shown.
type Denial struct {
	Call  string
	Cause probe.Cause
	// Repeats has each time that the call was made.
	Repeats []CallID
	// Rules together would allow the call. There are none if no safe rule can.
	Rules []string
	// Test is the line for the file of permission tests, if the call can be written as one.
	Test string

	cure string
	// at is the declared rule that the cure is about, if there is one.
	at finding.Location
}

// CallID is the same for one call in every input that has it.
type CallID struct{ session, call string }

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
		refusals, ids := s.RefusalsWithIDs()
		for i, refusal := range refusals {
			at := suggest.Place{Dir: dir, ShellDir: cmp.Or(refusal.Dir, dir), Home: p.Home, ExtraDirs: declared.extraDirs}
			d := explain(refusal, at, declared)
			place, isRepeat := places[key{d.Call, d.Cause}]
			if !isRepeat {
				place = len(denials)
				places[key{d.Call, d.Cause}] = place
				denials = append(denials, d)
			}
			for _, id := range ids[i] {
				denials[place].Repeats = append(denials[place].Repeats, CallID{cmp.Or(s.ID, s.File), id})
			}
		}
	}
	return denials
}

func explain(refusal probe.Refusal, at suggest.Place, declared declared) Denial {
	call := rule.Format(refusal.Tool, subject(at, refusal.Attempt))
	d := Denial{Call: shown(call, refusal.IsCut), Cause: refusal.Cause}
	if d.Cause.IsPolicy() {
		return d
	}
	needed := at.Needs(refusal.Attempt)
	if refusal.Tool != "Bash" || !dependsOnCd(at, refusal.Attempt, needed) {
		d.Test = testLine(at, refusal.Attempt)
	}
	restriction := declared.restriction(needed.Rules)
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
	case needed.Obstacle.Cure != "":
		d.cure = needed.Obstacle.Cure
	case d.Cause == probe.CauseOutside && refusal.Tool == "Bash" && !needed.IsOutside:
		d.cure = suggest.OutsideCommand.Cure
	case d.Cause == probe.CauseUnknown && declared.hasGuard:
		d.cure = "A guard may have stopped it. The session's transcript or stream would tell."
	default:
		d.Rules, d.cure = lacking(needed, declared)
	}
	return d
}

// dependsOnCd is true of a command that means something else in the job's directory, where a test would make it.
func dependsOnCd(at suggest.Place, command probe.Attempt, needed suggest.Need) bool {
	if at.ShellDir == at.Dir {
		return false
	}
	at.ShellDir = at.Dir
	inTest := at.Needs(command)
	return inTest.Obstacle != needed.Obstacle || !slices.Equal(inTest.Rules, needed.Rules)
}

// sharpen picks among the reasons for asking that claude gave one name.
func sharpen(needed suggest.Need, restriction *settings.Entry) probe.Cause {
	switch {
	case restriction != nil && restriction.List == settings.Ask:
		return probe.CauseAskRule
	case needed.IsOutside:
		return cmp.Or(needed.Obstacle.Cause, probe.CauseOutside)
	}
	return cmp.Or(needed.Obstacle.Cause, probe.CauseNotGranted)
}

// cures are for the causes that no allow rule mends.
var cures = map[probe.Cause]string{
	probe.CauseGuardAsks: "No allow rule wins over that. Have the hook allow or deny the call.",
	probe.CauseProtected: suggest.ProtectedPath.Cure,
	probe.CausePlanMode:  "Start the job in another --permission-mode.",
	probe.CauseNoTool: "Check --tools, --disallowedTools, the deny rules for the whole tool, and that its MCP server " +
		"starts. If the job is not meant to have it, waive this.",
}

// lacking returns the fewest rules that the settings lack, if they are fit to be copied.
func lacking(needed suggest.Need, declared declared) (rules []string, cure string) {
	rules = slices.DeleteFunc(slices.Clone(needed.Rules), declared.allows)
	isAllowed := len(rules) == 0 || needed.Whole != "" && declared.allows(needed.Whole)
	if isAllowed {
		rules = needed.Rules
	}
	if len(rules) > 1 && needed.Whole != "" && !isAltered(needed.Whole) {
		rules = []string{needed.Whole}
	}
	switch {
	case slices.ContainsFunc(rules, func(text string) bool { return secret.Hide(text) != text }):
		return nil, suggest.HasSecret.Cure
	case slices.ContainsFunc(rules, isAltered), slices.ContainsFunc(rules, declared.isDead):
		return nil, suggest.NoNarrowRule.Cure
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
