package preflight

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/spelling"
)

const trailingComment = " #"

var unusedWaiver = finding.Kind{ID: "unused-waiver", Doc: "A waiver matches no finding"}

// waiver is one --ignore, or one line of the --ignore-file. With no subject it covers every finding of its id.
type waiver struct {
	finding.Name
	text string
	at   finding.Location
}

func readWaivers(values []string, path string) ([]waiver, error) {
	var waivers []waiver
	for _, text := range values {
		name, err := parseWaiver(text)
		if err != nil {
			return nil, fmt.Errorf("--ignore %q: %w", text, err)
		}
		waivers = append(waivers, waiver{Name: name, text: text})
	}
	if path == "" {
		return waivers, nil
	}
	fromFile, err := readWaiverFile(path)
	return append(waivers, fromFile...), err
}

// readWaiverFile takes only whole lines for comments, since a subject can hold a "#".
func readWaiverFile(path string) ([]waiver, error) {
	file := source.Read("", path)
	if file == nil {
		return nil, fmt.Errorf("--ignore-file %s: %w; create it, or correct the path", path, os.ErrNotExist)
	}
	if file.Err != nil {
		return nil, fmt.Errorf("--ignore-file %s: %w", path, file.Err)
	}
	var waivers []waiver
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		text := strings.TrimSpace(line)
		if text == "" || strings.HasPrefix(text, "#") {
			continue
		}
		name, err := parseWaiver(text)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		waivers = append(waivers, waiver{name, text, finding.Location{File: path, Line: number, Column: 1}})
	}
	return waivers, nil
}

// parseWaiver does not quote the text in an error, since its file could be a link to a secret.
func parseWaiver(text string) (finding.Name, error) {
	id, subject, hasSubject := strings.Cut(text, ":")
	ids := findingIDs()
	meant := spelling.LikelyMeant(id, ids)
	switch {
	case strings.Contains(id, trailingComment):
		return finding.Name{}, errors.New("a comment needs a line of its own")
	case meant != "":
		return finding.Name{}, fmt.Errorf("did you mean %s?", meant)
	case !slices.Contains(ids, id):
		return finding.Name{}, fmt.Errorf("write ID or ID:SUBJECT; the ids are %s", strings.Join(ids, ", "))
	case hasSubject && subject == "":
		return finding.Name{}, errors.New("name a subject after the colon, or leave the colon out")
	}
	return finding.Name{ID: id, Subject: subject}, nil
}

func findingIDs() []string {
	var ids []string
	for _, kind := range Kinds() {
		ids = append(ids, kind.ID)
	}
	return ids
}

// namesOf returns every way in which a waiver can name the finding.
func namesOf(f finding.Finding) []finding.Name {
	return []finding.Name{{ID: f.ID}, {ID: f.ID, Subject: f.Subject}, {ID: f.Alias.ID}, f.Alias}
}

func (r request) waives(f finding.Finding) bool {
	return slices.ContainsFunc(namesOf(f), func(name finding.Name) bool { return r.waived[name] })
}

// noteUnusedWaivers adds a note to the first workspace for each waiver that matched nothing in any.
// One list can serve several commands, so only the kinds that this command looked for count.
func (r request) noteUnusedWaivers(workspaces []workspace, lookedFor func() []finding.Kind) []workspace {
	if len(r.waivers) == 0 || len(workspaces) == 0 || failureOf(workspaces) != nil {
		return workspaces
	}
	used := map[finding.Name]bool{}
	for _, w := range workspaces {
		for _, f := range w.Findings {
			for _, name := range namesOf(f) {
				used[name] = true
			}
		}
	}
	kinds := lookedFor()
	var notes []finding.Finding
	for _, waiver := range r.waivers {
		wasLookedFor := slices.ContainsFunc(kinds, func(kind finding.Kind) bool { return kind.ID == waiver.ID })
		if wasLookedFor && !used[waiver.Name] {
			notes = append(notes, r.unusedNote(waiver))
		}
	}
	noted := slices.Clone(workspaces)
	noted[0] = r.withFindings(noted[0], notes...)
	return noted
}

func (r request) unusedNote(w waiver) finding.Finding {
	ending := "."
	if w.Subject != "" {
		ending = ", or correct its subject."
	}
	note := finding.Finding{
		ID: unusedWaiver.ID, Severity: finding.Note, Location: w.at, Subject: w.text,
		Message: "this waiver matches nothing", Cure: "Remove " + w.text + ending,
	}
	switch {
	case strings.Contains(w.Subject, trailingComment):
		note.Why = "A comment needs a line of its own."
	case r.Command == CommandAudit:
		note.Why = "`run` and `check` see more than `audit`, and may need it."
		note.Cure = "If not, remove " + w.text + ending
	}
	return note
}
