package inventory

import (
	"maps"
	"slices"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// order takes the sequence of the rules for each tool that has both plain and negated ones. The last match wins.
func (t *taker) order(file *settings.File) {
	if !slices.ContainsFunc(file.Entries, (*settings.Entry).IsNegation) {
		return
	}
	sequences := map[string][]string{}
	for _, entry := range file.Entries {
		if entry.IsPath() {
			name := string(entry.List) + " " + entry.Tool
			sequences[name] = append(sequences[name], entry.Text)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sequences)) {
		rules := InOrder(sequences[name])
		firstPlain := slices.IndexFunc(rules, func(text string) bool { return !isNegation(text) })
		if firstPlain >= 0 && slices.ContainsFunc(rules, isNegation) {
			item := Item{Kind: Order, Name: name, Value: listOf(rules), File: file.File, Scope: file.Scope}
			item.Grants = slices.ContainsFunc(rules[firstPlain:], isNegation)
			t.Items = append(t.Items, item)
		}
	}
}

func isNegation(text string) bool { return rule.Parse(text).IsNegation() }

// InOrder gives the same list for sequences of path rules that mean the same. Of a repeated rule it keeps the last,
// and it sorts neighbours that are all negated or all plain.
func InOrder(rules []string) []string {
	last := map[string]int{}
	for i, text := range rules {
		last[text] = i
	}
	var kept []string
	for i, text := range rules {
		if last[text] == i {
			kept = append(kept, text)
		}
	}
	start := 0
	for end := range len(kept) + 1 {
		if end == len(kept) || isNegation(kept[end]) != isNegation(kept[start]) {
			slices.Sort(kept[start:end])
			start = end
		}
	}
	return kept
}
