package preflight

import (
	"context"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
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

// keepWhatExplainsTests drops the findings about the configuration that have no bearing on a result.
func keepWhatExplainsTests(_ context.Context, w workspace) (workspace, error) {
	failed := map[string]bool{}
	needsServer := false
	for _, test := range w.Tests {
		needsServer = needsServer || test.Expect == "allow" && strings.HasPrefix(test.Call, "mcp__")
		if !test.OK && test.Verdict != "not-run" {
			failed[test.Expect] = true
			failed[ruleFamily(test.Call)] = true
		}
	}
	wasStopped := w.err != nil && w.Tests == nil
	w.Findings = slices.DeleteFunc(slices.Clone(w.Findings), func(f finding.Finding) bool {
		isOurs := slices.ContainsFunc(testKinds, func(kind finding.Kind) bool { return kind.ID == f.ID })
		isLoss := f.Severity == finding.Error && (wasStopped || len(failed) > 0)
		isAboutRule := strings.Contains(f.Subject, "(") && failed[ruleFamily(f.Subject)]
		isAboutHook := strings.HasPrefix(f.ID, "hook") && failed["guard"]
		// A stub stands in for the server, so only the finding says what is wrong with the real one.
		isAboutServer := strings.HasPrefix(f.ID, "mcp-") && f.Severity != finding.Note && needsServer
		explains := isLoss && !strings.Contains(f.Subject, "(") || isAboutRule || isAboutHook || isAboutServer
		return !isOurs && !isIgnoredLine(f) && !explains
	})
	return w, nil
}

// ruleFamily is the same for a call and for the rules that were meant to govern it, even misspelt ones.
func ruleFamily(text string) string {
	tool, _, _ := strings.Cut(text, "(")
	tool = strings.TrimSpace(tool)
	if governing, ok := claudecode.PathRuleTools[tool]; ok {
		tool = governing
	}
	return strings.ToLower(tool) + "("
}
