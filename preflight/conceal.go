package preflight

import (
	"cmp"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/secret"
)

// conceal takes out of findings what no output may show, whichever check made them: the credentials in a subject,
// and all that comes from a file that a link leads to, out of the tracked files. Permission rules are shown as written.
func conceal(w workspace, findings []finding.Finding) []finding.Finding {
	if len(findings) == 0 {
		return nil
	}
	isRule := w.ruleTexts()
	findings = slices.Clone(findings)
	for i, f := range findings {
		switch {
		case isRule[f.Subject], f.Subject == f.File:
		case f.IsLinkedOut:
			findings[i] = hideAll(f)
		default:
			findings[i] = hideSubject(f)
		}
	}
	return findings
}

// hideAll keeps only the kind of a finding, and its place.
func hideAll(f finding.Finding) finding.Finding {
	hidden := finding.Finding{
		ID: f.ID, Severity: f.Severity, Location: f.Location, Subject: f.File,
		Why:  "This file is a link that leads out of the tracked files, so its text is not shown.",
		Cure: "Correct the file that it leads to, or put a copy in the place of the link to see more.",
	}
	for _, kind := range Kinds() {
		if kind.ID == f.ID {
			hidden.Message = kind.Doc
		}
	}
	return hidden
}

func hideSubject(f finding.Finding) finding.Finding {
	hidden := secret.Hide(f.Subject)
	if hidden == f.Subject {
		return f
	}
	hide := strings.NewReplacer(f.Subject, hidden).Replace
	f.Alias = cmp.Or(f.Alias, finding.Name{ID: f.ID, Subject: f.Subject}) // A waiver may spell it out.
	f.Subject, f.Message, f.Cure, f.Replacement = hidden, hide(f.Message), secret.Hide(f.Cure), ""
	return f
}

func (w workspace) ruleTexts() map[string]bool {
	texts := map[string]bool{}
	if w.project == nil {
		return texts
	}
	p, err := w.project()
	if err != nil {
		return texts
	}
	for _, file := range p.Files {
		for _, entry := range file.Entries {
			texts[entry.Text] = true
		}
	}
	return texts
}
