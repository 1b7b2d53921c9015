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

// defectIDs has the finding id for each kind of defect.
var defectIDs = map[policy.Kind]string{
	policy.Unmatchable:      unmatchableID,
	policy.Unconsulted:      "unconsulted-path-rule",
	policy.Misanchored:      "misanchored-path",
	policy.Protected:        "protected-path",
	policy.Shadowed:         "shadowed-allow",
	policy.MissingDirectory: "missing-directory",
	policy.Disowned:         claudeWarningID,
}

func defectCheck(kind policy.Kind, doc string) Check {
	return Check{ID: defectIDs[kind], Doc: doc, Find: func(in *Input) []finding.Finding { return findDefects(in, kind) }}
}

var doesNothing = map[settings.List]string{
	settings.Allow:     "this allow rule grants nothing",
	settings.Ask:       "this ask rule asks about nothing",
	settings.Deny:      "this deny rule blocks nothing",
	settings.Directory: "this directory is dropped at start",
}

func findDefects(in *Input, kind policy.Kind) []finding.Finding {
	var findings []finding.Finding
	for _, row := range in.Rows() {
		defect := in.Policy.Defect(row.Entry)
		if defect != nil && defect.Kind == kind {
			findings = append(findings, DefectFinding(in, row))
		}
	}
	return findings
}

// DefectFinding describes the defect that an entry has.
func DefectFinding(in *Input, row *ledger.Row) finding.Finding {
	defect := in.Policy.Defect(row.Entry)
	f := ruleFinding(in, row, *defect)
	f.ID = defectIDs[defect.Kind]
	f.Message = doesNothing[row.List]
	if defect.Certainty != policy.Certain {
		f.Message = "this " + string(row.List) + " rule may not match what it is meant to"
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
		f.Replacement = QuoteRules(defect.Replacements)
		f.Cure = strings.TrimSpace(defect.Advice + " Use " + f.Replacement + ".")
	default:
		f.Cure = cmp.Or(defect.Advice, "Correct it, or remove it.")
	}
	if cover.By != nil && !cover.MakesRedundant {
		f.Cure += " For now, " + mention(cover.By) + " covers it here."
	}
	return f
}

// QuoteRules writes rules as they stand in a JSON list.
func QuoteRules(rules []string) string {
	quoted := make([]string, len(rules))
	for i, text := range rules {
		quoted[i] = jsontree.Quote(text)
	}
	return strings.Join(quoted, ", ")
}

func mention(e *settings.Entry) string { return jsontree.Quote(e.Text) + " at " + e.Where() }
