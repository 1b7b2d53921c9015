package checks

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"claude-preflight/preflight/internal/claudecode"
)

func TestAMatcherOfKnownToolsHasNoFault(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tools := rapid.SliceOfN(rapid.SampledFrom(claudecode.Tools), 1, 5).Draw(t, "tools")
		joined := strings.Join(tools, "|")
		for _, text := range []string{joined, strings.Join(tools, ", "), "^(" + joined + ")$", joined + "|mcp__.*"} {
			if matcherFault(text, "") != nil {
				t.Fatalf("%s: %+v", text, matcherFault(text, ""))
			}
		}
	})
}

func TestAMendedMatcherHasNoFault(t *testing.T) {
	parts := []string{"Bash", "bash", "Edit Write", "Wirte", "mcp__db", "mcp__db__a", "Read(*.env)", "Bash(a|b)", "Web.*"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4).Draw(t, "parts"), "|")
		fault := matcherFault(text, "")
		if fault != nil && fault.replacement != "" && matcherFault(fault.replacement, "") != nil {
			t.Fatalf("%s became %s", text, fault.replacement)
		}
	})
}
