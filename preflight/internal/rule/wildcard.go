package rule

import "strings"

// HasInnerWildcard is true of a Bash rule such as Bash(git * --force), which an [Index] cannot match.
func (r Rule) HasInnerWildcard() bool {
	return r.Tool == "Bash" && strings.Contains(strings.TrimSuffix(r.Spec, "*"), "*")
}

// Fits reports whether a rule for one command fits a pattern that has an inner wildcard.
func (r Rule) Fits(pattern Rule) bool {
	if r.Tool != "Bash" || !pattern.HasInnerWildcard() {
		return false
	}
	parts := strings.Split(pattern.Spec, "*")
	rest, fits := strings.CutPrefix(r.Spec, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if fits {
			_, rest, fits = strings.Cut(rest, part)
		}
	}
	return fits && strings.HasSuffix(rest, parts[len(parts)-1])
}
