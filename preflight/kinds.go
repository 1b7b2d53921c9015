package preflight

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/lock"
	"claude-preflight/preflight/internal/rehearsal"
)

// jobKinds are the findings that run and check look for, and auditKinds those of audit.
func jobKinds() []finding.Kind {
	return append(checks.Kinds(checks.ForJob), checks.ClaudeWarning, lock.Drift)
}

func auditKinds() []finding.Kind {
	return append(checks.Kinds(checks.ForAudit), checks.ClaudeWarning, lock.Drift)
}

// Kinds lists every finding id.
func Kinds() []finding.Kind {
	return slices.Concat(auditKinds(), rehearsal.Kinds, debriefKinds, dialogKinds,
		[]finding.Kind{unusedWaiver, lock.Unresolved})
}
