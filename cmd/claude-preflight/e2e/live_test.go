package e2e

import (
	"os"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

// testBinary is an MCP server when its argument is "mcp-server".
func testBinary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	rig.Must(t, err)
	return path
}

func TestLiveFailsOnAServerOrPluginThatDidNotLoad(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		model := rig.NewModel()
		defer model.Close()
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
		m.Write(settingsFile, allowTouch)
		m.Write(".mcp.json", `{"mcpServers": {"test": {"command": "`+testBinary(t)+`", "args": ["mcp-server"]}}}`)
		m.expect(0, "run . --live", "PREFLIGHT OK", "live prompt answered")
		m.expect(3, "debrief", "has no session")

		// Only a real start shows that these two are broken.
		m.Write("../server", "#!/bin/sh\nexit 1\n")
		m.Write(".mcp.json", `{"mcpServers": {"test": {"command": "`+m.Root+`/server"}}}`)
		m.Write("../plugin/.claude-plugin/plugin.json", `{"name": "marker", "hooks": "./absent.json"}`)
		m.expect(1, "check . --live", "the MCP server test did not start", "[server-failed]")
		m.expect(0, "check . --live --ignore server-failed:test")
		m.expect(0, "check . --live --claude-arg=--strict-mcp-config")
		m.expect(1, "check . --live --claude-arg=--strict-mcp-config --claude-arg=--plugin-dir=../plugin",
			"the plugin ", "[server-failed]")

		// A job's start does not wait this long.
		m.Write("../server", "#!/bin/sh\nsleep 3\nexit 1\n")
		m.expect(1, "check . --live", "the MCP server test did not start")
	})
}

func TestLiveNamesTheFolderOfAPluginWithNoName(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(_ *testing.T, m machine) {
		model := rig.NewModel()
		defer model.Close()
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
		m.Write(settingsFile, allowTouch)
		m.Write("sound/.claude-plugin/plugin.json", `{"name": "sound"}`)
		m.Write("faulty/.claude-plugin/plugin.json", `{"name": "other",}`)
		m.expect(1, "run . --live --claude-arg=--plugin-dir=sound --claude-arg=--plugin-dir=faulty",
			"faulty did not load in full", "claude plugin validate")
	})
}
