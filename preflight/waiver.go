package preflight

import (
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
)

// waiver is one --ignore. With no subject it covers every finding of its id.
type waiver struct{ id, subject string }

func parseWaivers(values []string) ([]waiver, error) {
	var waivers []waiver
	for _, value := range values {
		id, subject, hasSubject := strings.Cut(value, ":")
		var ids []string
		for _, kind := range Kinds() {
			ids = append(ids, kind.ID)
		}
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("--ignore: %q is not a finding id; the ids are %s", id, strings.Join(ids, ", "))
		}
		if hasSubject && subject == "" {
			return nil, fmt.Errorf("--ignore: %q has no subject after the colon; name one, or leave the colon out", value)
		}
		waivers = append(waivers, waiver{id, subject})
	}
	return waivers, nil
}

func (r *run) waive(findings []finding.Finding) []finding.Finding {
	for i, f := range findings {
		findings[i].Waived = r.waives(f.ID, f.Subject)
	}
	return findings
}

func (r *run) waives(id, subject string) bool {
	return slices.Contains(r.waivers, waiver{id, ""}) || slices.Contains(r.waivers, waiver{id, subject})
}
