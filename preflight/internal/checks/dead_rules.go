package checks

import (
	"cmp"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/settings"
)

// Each of these reports one kind of the policy's defects.
var (
	unconsultedPathRule = defectCheck(policy.Unconsulted, "A path rule is for a tool other than Edit and Read")
	misanchoredPath     = defectCheck(policy.Misanchored, "A path with one leading slash is meant as absolute, and is not")
	protectedPath       = defectCheck(policy.Protected, "An allow rule is for writes to a path that no rule can open")
	shadowedAllow       = defectCheck(policy.Shadowed, "A deny or ask rule covers all of an allow rule")
	missingDirectory    = defectCheck(policy.MissingDirectory, "An additional directory is dropped at start")
)

func defectCheck(kind string, doc string) Check {
	return Check{ID: kind, Doc: doc, Find: func(in *Input) []finding.Finding { return findDefects(in, kind) }}
}

func findDefects(in *Input, kind string) (found []finding.Finding) {
	for _, row := range in.Rows() {
		defect := in.Policy.Defect(row.Entry)
		if defect != nil && defect.Kind == kind {
			found = append(found, defectFinding(in, row))
		}
	}
	return found
}

// Repairs has the source text to put in the place of each dead deny or ask rule that has a certain replacement,
// unless its finding is waived.
func Repairs(in *Input, isWaived func(finding.Finding) bool) map[*settings.Entry]string {
	repairs := map[*settings.Entry]string{}
	for _, row := range in.Rows() {
		replacements := in.Policy.Repair(row.Entry)
		if len(replacements) > 0 && !isWaived(defectFinding(in, row)) {
			repairs[row.Entry] = quoteRules(replacements)
		}
	}
	return repairs
}

// defectFinding describes the defect that an entry has.
func defectFinding(in *Input, row *ledger.Row) finding.Finding {
	defect := in.Policy.Defect(row.Entry)
	f := ruleFinding(in, row, *defect)
	f.ID = defect.Kind
	switch {
	case defect.Certainty != policy.Certain:
		f.Message = "this " + string(row.List) + " rule may not match what it is meant to"
	case row.List == settings.Allow:
		f.Message = "this allow rule grants nothing"
	case row.List == settings.Ask:
		f.Message = "this ask rule asks about nothing"
	case row.List == settings.Deny:
		f.Message = "this deny rule blocks nothing"
	default:
		f.Message = "this directory is dropped at start"
	}
	if defect.MaySkip || defect.Kind == policy.Unmatchable && row.IsMalformed() {
		f.Alias = finding.Name{ID: ruleSkippedID, Subject: row.Text}
	}
	return f
}

// ruleFinding is about a defective rule. It is an error if that is a restriction which nothing else covers.
func ruleFinding(in *Input, row *ledger.Row, defect policy.Defect) finding.Finding {
	cover := in.Policy.Cover(row.Entry)
	f := finding.Finding{
		Severity: errorIf(row.Restricts && cover.By == nil && defect.Certainty == policy.Certain),
		Location: row.Locate(), Subject: row.Text, Why: defect.Why,
	}
	switch {
	case cover.MakesRedundant:
		f.Cure = "Remove it: " + mention(cover.By) + " covers it."
	case len(defect.Replacements) > 0:
		f.Replacement = quoteRules(defect.Replacements)
		f.Cure = strings.TrimSpace(defect.Advice + " Use " + f.Replacement + ".")
	default:
		f.Cure = cmp.Or(defect.Advice, "Correct it, or remove it.")
	}
	if cover.By != nil && !cover.MakesRedundant {
		f.Cure += " For now, " + mention(cover.By) + " covers it here."
	}
	return f
}

// quoteRules writes rules as they stand in a JSON list.
func quoteRules(rules []string) string {
	quoted := make([]string, len(rules))
	for i, text := range rules {
		quoted[i] = jsontree.Quote(text)
	}
	return strings.Join(quoted, ", ")
}

func mention(e *settings.Entry) string { return jsontree.Quote(e.Text) + " at " + e.Where() }
