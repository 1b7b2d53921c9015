package preflight_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"claude-preflight/preflight"
)

// valueSlots has a file for each place where a lock records a value, with %s for that value as JSON.
var valueSlots = []struct{ file, template string }{
	{settingsFile, `{"future": %s}`},
	{settingsFile, `{"model": "a", "outputStyle": %s}`},
	{settingsFile, `{"agent": %s}`},
	{settingsFile, `{"env": {"A": %s}}`},
	{settingsFile, `{"permissions": {"future": %s}}`},
	{settingsFile, `{"permissions": {"additionalDirectories": [%s]}}`},
	{settingsFile, `{"sandbox": {"network": {"allowedDomains": [%s]}}}`},
	{settingsFile, `{"sandbox": {"filesystem": {"denyRead": [%s]}}}`},
	{settingsFile, `{"sandbox": {"future": {"a": [%s]}}}`},
	{settingsFile, `{"enabledPlugins": {"a.b@c": %s}}`},
	{settingsFile, `{"statusLine": {"type": "command", "command": %s}}`},
	{settingsFile, `{"statusLine": {"command": "a", "padding": %s}}`},
	{settingsFile, `{"hooks": {"Stop": [{"matcher": %s, "hooks": [{"type": "command", "command": "a"}]}]}}`},
	{settingsFile, `{"hooks": {"Stop": [{"future": %s, "hooks": []}]}}`},
	{settingsFile, `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %s}]}]}}`},
	{settingsFile, `{"hooks": {"Future": [1, %s]}}`},
	{".mcp.json", `{"mcpServers": {"a": {"url": %s}}}`},
	{".mcp.json", `{"mcpServers": {"a": {"command": "a", "args": ["--token", %s]}}}`},
	{".mcp.json", `{"mcpServers": {"a": {"headers": {"A": %s}}}}`},
	{".mcp.json", `{"future": %s}`},
	{".claude/commands/a.md", "---\nfuture: %s\n---\n"},
	{".claude/commands/a.md", "---\nhooks: {Stop: [{hooks: [{command: %s}]}]}\n---\n"},
	{"pkg/.claude/skills/a/SKILL.md", "---\nmodel: %s\n---\n"},
	{".claude/agents/a.md", "---\nname: %s\ndescription: b\n---\n"},
	{".claude/agents/a.md", "---\nmcpServers: [{a: {env: {A: %s}}}]\n---\n"},
	{".claude/hooks/a", "%s"},
	{".claude/skills/a/.claude-plugin/plugin.json", `{"a": %s}`},
}

// anyValue draws JSON in one spelling. Its strings are made to look alike once their secrets are hidden.
func anyValue(depth int) *rapid.Generator[string] {
	pieces := []string{"a", "b", " ", "A=", "--token ", "https://", "a:b@", "?", "…", "sha256:", "ghp_abcdefgh", "."}
	return rapid.Custom(func(t *rapid.T) string {
		switch rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "shape") {
		case 0:
			return rapid.SampledFrom([]string{"true", "false", "null", "0", "1", "[]", "{}"}).Draw(t, "scalar")
		case 3:
			return "[" + strings.Join(rapid.SliceOfN(anyValue(depth-1), 1, 2).Draw(t, "items"), ", ") + "]"
		case 4:
			key := rapid.SampledFrom([]string{"a", "env", "token", "a.b", "command"}).Draw(t, "key")
			return fmt.Sprintf("{%q: %s}", key, anyValue(depth-1).Draw(t, "member"))
		}
		return `"` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, "pieces"), "") + `"`
	})
}

func TestChangingAnyRecordedValueIsAnError(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12"} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			_ = setting.Value.Set(value)
			t.Cleanup(func() { _ = setting.Value.Set(setting.DefValue) })
		}
	}
	for _, slot := range valueSlots {
		t.Run(slot.template, func(t *testing.T) {
			t.Parallel()
			w := newTree(t)
			rapid.Check(t, func(t *rapid.T) {
				was := anyValue(2).Draw(t, "was")
				now := anyValue(2).Filter(func(value string) bool { return value != was }).Draw(t, "now")
				w.write(slot.file, fmt.Sprintf(slot.template, was))
				if _, err := preflight.Run(w.Context(), w.options(preflight.CommandLock)); err != nil {
					t.Skip("claude would discard this file")
				}
				if got := w.drift(); got != "" {
					t.Fatalf("unchanged: %q", got)
				}
				w.write(slot.file, fmt.Sprintf(slot.template, now))
				if got := w.drift(); !strings.Contains(got, "error") {
					t.Fatalf("changed: %q", got)
				}
			})
		})
	}
}

func TestChangingOnlyAHiddenPartIsAnError(t *testing.T) {
	const was = `"A=b c --token d"`
	for _, slot := range valueSlots {
		w := newTree(t)
		w.write(slot.file, fmt.Sprintf(slot.template, was))
		w.run(preflight.CommandLock)
		for _, now := range []string{`"A=x c --token d"`, `"A=… c --token …"`} {
			w.write(slot.file, fmt.Sprintf(slot.template, now))
			if got := w.drift(); !strings.Contains(got, "error") {
				t.Errorf("%s with %s: %q", slot.template, now, got)
			}
		}
	}
}
