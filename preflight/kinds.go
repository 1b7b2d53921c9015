package preflight

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/lock"
)

// Kinds lists every finding id.
func Kinds() []finding.Kind {
	all := slices.Concat(checks.Kinds(), testKinds, debriefKinds, dialogKinds, []finding.Kind{lock.Drift, unusedWaiver})
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(kind finding.Kind) bool {
		isRepeat := seen[kind.ID]
		seen[kind.ID] = true
		return isRepeat
	})
}
