package preflight

import (
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/rehearsal"
	"claude-preflight/preflight/internal/suggest"
)

// ifFullyLoaded takes the step only after a complete probe with no Ignoring line.
func ifFullyLoaded(next step) step {
	return func(ctx context.Context, w workspace) (workspace, error) {
		switch {
		case w.proof == nil || w.err != nil:
			return w, w.err
		case len(w.IgnoredLines) == 0:
			return next(ctx, w)
		case slices.ContainsFunc(w.Findings, func(f finding.Finding) bool { return isIgnoredLine(f) && f.Fails(false) }):
			return w, nil
		}
		// A waiver must not turn tests that never ran into a pass.
		return w, errTestsNeedTrust
	}
}

func isIgnoredLine(f finding.Finding) bool { return f.ID == checks.IgnoredSettingsID }

// dropUnrelatedFindings drops the findings about the configuration that have no bearing on a result.
func dropUnrelatedFindings(_ context.Context, w workspace) (workspace, error) {
	failedTools := map[string]bool{}
	guardFailed, needsServer := false, false
	for _, test := range w.Tests {
		needsServer = needsServer || test.Expect == "allow" && strings.HasPrefix(test.Call, "mcp__")
		if !test.OK && test.Verdict != "not-run" {
			failedTools[ruleFamily(test.Call)] = true
			guardFailed = guardFailed || test.Expect == "guard"
		}
	}
	wentWrong := len(failedTools) > 0 || w.err != nil && w.Tests == nil

	w.Findings = slices.DeleteFunc(slices.Clone(w.Findings), func(f finding.Finding) bool {
		isOurs := slices.ContainsFunc(rehearsal.Kinds, func(kind finding.Kind) bool { return kind.ID == f.ID })
		isAboutRule := strings.Contains(f.Subject, "(")
		switch {
		case isOurs, isIgnoredLine(f):
		case isAboutRule && failedTools[ruleFamily(f.Subject)]:
		case !isAboutRule && f.Severity == finding.Error && wentWrong:
		case strings.HasPrefix(f.ID, "hook") && guardFailed:
		// A stub stands in for the server, so only the finding says what is wrong with the real one.
		case strings.HasPrefix(f.ID, "mcp-") && f.Severity != finding.Note && needsServer:
		default:
			return true
		}
		return false
	})
	return w, nil
}

// ruleFamily is the same for a call and for the rules that were meant to govern it, even misspelt ones.
func ruleFamily(text string) string {
	tool, _, _ := strings.Cut(text, "(")
	return strings.ToLower(suggest.GoverningTool(strings.TrimSpace(tool)))
}
