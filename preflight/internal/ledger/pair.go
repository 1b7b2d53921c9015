package ledger

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

var sources = map[settings.Scope]probe.Source{
	settings.User: probe.User, settings.Project: probe.Project, settings.Local: probe.Local,
	settings.Flag: probe.Flag, settings.Managed: probe.Policy,
}

func groupOf(row *Row) probe.Group {
	return probe.Group{Source: sources[row.File.Scope], List: string(row.List)}
}

// pairing is the declared rules set against the listed ones.
type pairing struct {
	listed map[*Row]bool
	// proven has the files with a listed rule that no other file could have supplied.
	proven map[*settings.File]bool
	// unpaired counts the listed rules that match nothing declared.
	unpaired map[probe.Group]int
}

func pair(accounts []*Account, log probe.Log) pairing {
	declared := map[probe.Group][]*Row{}
	for _, account := range accounts {
		for _, row := range account.Rows {
			if account.Reach != settings.Arguments && row.List != settings.Directory && row.Node.Is(jsontree.String) {
				declared[groupOf(row)] = append(declared[groupOf(row)], row)
			}
		}
	}
	p := pairing{map[*Row]bool{}, map[*settings.File]bool{}, map[probe.Group]int{}}
	for group, listed := range log.Loaded {
		p.unpaired[group] = p.pairGroup(declared[group], listed)
	}
	return p
}

func (p pairing) pairGroup(rows []*Row, listed []string) (unpaired int) {
	byKey := map[string][]*Row{}
	for _, row := range rows {
		byKey[row.Key()] = append(byKey[row.Key()], row)
	}

	var respelt []rule.Rule
	for _, text := range listed {
		parsed := rule.Parse(text)
		if len(byKey[parsed.Key()]) > 0 {
			p.markListed(byKey[parsed.Key()])
		} else {
			respelt = append(respelt, parsed)
		}
	}
	// Claude lists rules in their order, so one pass pairs those that it renamed or redacted.
	for _, row := range slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return p.listed[row] }) {
		if len(respelt) > 0 && !row.IsMalformed() && resembles(row.Rule, respelt[0]) {
			p.markListed(byKey[row.Key()])
			respelt = respelt[1:]
		}
	}
	return len(respelt)
}

// markListed credits one listed rule to all the rows that declare it.
func (p pairing) markListed(alike []*Row) {
	if p.listed[alike[0]] {
		return
	}
	for _, row := range alike {
		p.listed[row] = true
	}
	candidates := slices.DeleteFunc(slices.Clone(alike), func(row *Row) bool { return row.File.Unread() })
	if len(candidates) == 0 {
		candidates = alike
	}
	first, last := candidates[0].File, candidates[len(candidates)-1].File
	if first == last {
		p.proven[first] = true
	}
}

func resembles(declared, listed rule.Rule) bool {
	if before, _, redacted := strings.Cut(listed.Key(), probe.Redacted); redacted {
		return strings.HasPrefix(declared.Key(), before)
	}
	return declared.Spec != "" && declared.Spec == listed.Spec
}
