package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight/finding"
)

const (
	serverError   = "error mcp-server-unavailable"
	serverWarning = "warning mcp-server-unavailable"
	oneServer     = `{"mcpServers": {"db": {"command": "server"}}}`
	allowServer   = `{"permissions": {"allow": ["mcp__db"]}}`
)

// installServer puts a working MCP server named "server" on PATH. Given "1", it starts only if its next word is "set".
func (m machine) installServer() {
	self, err := os.Executable()
	rig.Must(m.T, err)
	m.Write("../bin/server", "#!/bin/sh\n[ \"$1\" != 1 ] || [ \"$2\" = set ] || exit 1\nexec "+self+" mcp-server\n")
}

func ping(server string) rig.Call { return rig.Call{Tool: "mcp__" + server + "__ping", Input: "{}"} }

func TestAServerThatCannotStart(t *testing.T) {
	t.Parallel()
	const same = "="
	// An allow rule names each server but the last. One with no finding has to work, and no other may.
	cases := []struct{ name, definition, found, audited string }{
		{"sound", `"command": "server"`, "", ""},
		{"my.dots", `"command": "server", "type": "stdio", "args": [], "env": {}`, "", ""},
		{"script", `"command": "sh", "args": ["../bin/server"]`, "", ""},
		{"ownpath", `"command": "hidden", "env": {"PATH": "${HOME}/tools:/bin"}`, "", ""},
		{"variable", `"command": "server", "args": ["1", "${GIVEN}"]`, "", ""},
		{"uservariable", `"command": "server", "args": ["1", "${BY_USER}"]`, "", ""},
		{"fallback", `"command": "${CLAUDE_PROJECT_DIR:-.}/../bin/server"`, "", ""},
		{"overridden", `"command": "nosuch"`, "", ""},
		{"byshell", `"command": "sh", "args": ["-c", "${CLAUDE_PROJECT_DIR}/../bin/server"]`, "", ""},
		{"timed", `"command": "server", "timeout": 60000`, "", ""},
		{"configvariable", `"command": "server", "args": ["1", "${BY_CONFIG}"]`, "", ""},
		{"line", `"command": "sh", "args": ["-c", "exec server"]`, "", ""},
		{"linefallback", `"command": "sh", "args": ["-c", "nosuch || server"]`, "", ""},
		{"badline", `"command": "sh", "args": ["-c", "nosuch --stdio"]`, serverError, ""},
		{"noscheme", `"type": "http", "url": "127.0.0.1:1/mcp"`, serverError, same},
		{"deniedcommand", `"command": "server", "args": ["denied", "${GIVEN}"]`, serverWarning, ""},
		{"badtimeout", `"command": "server", "timeout": "60000"`, serverError, same},
		{"noshebang", `"command": "./bare"`, serverError, same},
		{"nulltype", `"type": null, "command": "server"`, serverWarning, same},
		{"untyped", `"url": "http://127.0.0.1:1"`, serverError, same},
		{"nourl", `"type": "http"`, serverError, same},
		{"nocommand", ``, serverError, same},
		{"badargs", `"command": "server", "args": "x"`, serverError, same},
		{"badenv", `"command": "server", "env": {"PORT": 1}`, serverError, same},
		{"noscript", `"command": "sh", "args": ["none.sh"]`, serverError, same},
		{"noprogram", `"command": "nosuch"`, serverError, ""},
		{"oneword", `"command": "server --stdio"`, serverError, ""},
		{"projectdir", `"command": "${CLAUDE_PROJECT_DIR}/../bin/server"`, serverError, ""},
		{"unset", `"command": "server", "args": ["1", "${NOT_GIVEN}"]`, serverWarning, ""},
		{"toolate", `"command": "server", "args": ["1", "${BY_PROJECT}"]`, serverWarning, ""},
		{"oddtype", `"type": "local", "command": "server"`, serverWarning, same},
		{"workspace", `"command": "server"`, serverWarning, same},
		{"rejected", `"command": "server"`, serverWarning, same},
		{"denied", `"command": "server"`, serverWarning, same},
		{"toggled", `"command": "server"`, serverWarning, ""},
		{"notallowed", `"command": "nosuch"`, serverWarning, ""},
	}
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.installServer()
		m.Write("~/tools/hidden", m.Read("../bin/server"))
		m.Write("bare", "exec server\n")
		rig.Must(t, os.Chmod(m.Dir+"/bare", 0o700))
		m.Env = append(m.Env, "GIVEN=set")
		var servers, rules []string
		var calls []rig.Call
		for _, c := range cases {
			inRule := strings.ReplaceAll(c.name, ".", "_")
			servers = append(servers, fmt.Sprintf(`%q: {%s}`, c.name, c.definition))
			rules, calls = append(rules, `"mcp__`+inRule+`"`), append(calls, ping(inRule))
		}
		m.Write(".mcp.json", `{"mcpServers": {`+"\n"+strings.Join(servers, ",\n")+"\n}}")
		m.Write(settingsFile, `{"permissions": {"allow": [`+strings.Join(rules[:len(rules)-1], ",")+`]},
			"env": {"BY_PROJECT": "set"}, "disabledMcpjsonServers": ["rejected"],
			"deniedMcpServers": [{"serverName": "denied"}, {"serverCommand": ["server", "denied", "set"]}]}`)
		m.Write("~/.claude/settings.json", `{"env": {"BY_USER": "set"}}`)
		m.Write(m.Config, fmt.Sprintf(`{"env": {"BY_CONFIG": "set"},
			"mcpServers": {"unused": {"command": "nosuch"}}, "projects": {%q: {
			"mcpServers": {"overridden": {"command": "server"}}, "disabledMcpServers": ["toggled"]}}}`, m.Dir))

		found, audited := m.findingsAt("."), m.findingsAt("audit")
		equal(t, found(m.Config, 0)+found(settingsFile, 0), "")
		for i, result := range m.jobResults(calls) {
			c := cases[i]
			agrees(t, c.name+" is lost", strings.Contains(string(result.Content), "No such tool"), c.found != "")
			agrees(t, c.name, found(".mcp.json", i+2), c.found)
			agrees(t, c.name+" in an audit", audited(".mcp.json", i+2), strings.Replace(c.audited, same, c.found, 1))
		}
	})
}

func TestTheCureForAServersPathWorks(t *testing.T) {
	t.Parallel()
	for cure, c := range map[string]struct{ faulty, cured string }{
		"only ${VAR}":   {`"args": ["$HOME/serve.sh"]`, `"args": ["${HOME}/serve.sh"]`},
		`ignores "cwd"`: {`"cwd": "sub", "args": ["serve.sh"]`, `"args": ["sub/serve.sh"]`},
	} {
		onEachBuild(t, "", func(t *testing.T, m machine) {
			m.installServer()
			m.Write(settingsFile, allowServer)
			m.Write("~/serve.sh", "exec server\n")
			m.Write("sub/serve.sh", "exec server\n")
			m.Write(".mcp.json", `{"mcpServers": {"db": {"command": "sh", `+c.faulty+`}}}`)
			holds(t, m.finds(".", serverError).Findings[0].Fix, cure)
			equal(t, m.jobResults([]rig.Call{ping("db")})[0].IsError, true)

			m.Write(".mcp.json", `{"mcpServers": {"db": {"command": "sh", `+c.cured+`}}}`)
			m.finds(".")
			equal(t, m.jobResults([]rig.Call{ping("db")})[0].IsError, false)
		})
	}
}

func TestAFileOfServers(t *testing.T) {
	t.Parallel()
	const unusable, unread = "error mcp-config-ignored", "warning mcp-config-ignored"
	inUTF16 := "\xff\xfe" + strings.Join(strings.Split(oneServer, ""), "\x00") + "\x00"
	for name, c := range map[string]struct{ file, content, arg, found string }{
		"BOM and CRLF":         {".mcp.json", "\ufeff" + oneServer + "\r\n", "", ""},
		"above the checkout":   {"../.mcp.json", oneServer, "", ""},
		"by flag":              {".claude/mcp.json", oneServer, "--mcp-config=.claude/mcp.json", ""},
		"trailing comma":       {".mcp.json", strings.Replace(oneServer, "}}}", "},}}", 1), "", unusable},
		"servers":              {".mcp.json", strings.Replace(oneServer, "mcpS", "s", 1), "", unusable},
		"doubled":              {".mcp.json", strings.Replace(oneServer, "}}}", `}}, "mcpServers": {}}`, 1), "", unusable},
		"doubled, in the last": {".mcp.json", `{"mcpServers": {}, ` + oneServer[1:], "", ""},
		"empty":                {".mcp.json", "", "", "warning mcp-unknown-server"},
		"in settings":          {localFile, oneServer, "", unread},
		"in .claude":           {".claude/mcp.json", oneServer, "", unread},
		"in the user's":        {"~/.claude/mcp.json", oneServer, "", unread},
		"UTF-16":               {".mcp.json", inUTF16, "", unusable},
		"strict":               {".mcp.json", oneServer, "--strict-mcp-config", serverWarning},
		"bare":                 {".mcp.json", oneServer, "--bare", serverWarning},
	} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.installServer()
			m.Write(settingsFile, allowServer)
			m.Write(c.file, c.content)
			args := strings.Fields(c.arg)
			m.finds("."+asClaudeArgs(args), c.found)
			equal(t, m.jobResults([]rig.Call{ping("db")}, args...)[0].IsError, c.found != "")
		})
	}
	onEachBuild(t, "policy", func(t *testing.T, m machine) {
		m.installServer()
		m.Write(settingsFile, allowServer)
		m.Write(".mcp.json", oneServer)
		m.Write(localFile, `{"allowedMcpServers": [{"serverName": "other"}]}`)
		m.finds(".", serverWarning)
		equal(t, m.jobResults([]rig.Call{ping("db")})[0].IsError, true)

		m.Write(localFile, `{"allowedMcpServers": [{"serverName": "db"}]}`)
		m.finds(".")
		m.Write(m.ownEtc()+"/claude-code/managed-mcp.json", `{"mcpServers": {}}`)
		m.finds(".", serverWarning)
		equal(t, m.jobResults([]rig.Call{ping("db")})[0].IsError, true)
	})
	onEachBuild(t, "a missing --mcp-config", func(t *testing.T, m machine) {
		m.Write(settingsFile, "{}")
		m.finds(". --claude-arg=--mcp-config=none.json", unusable)
		holds(t, m.Run(m.Claude, "-p", "go", "--mcp-config=none.json").Stderr, "Invalid MCP configuration")
	})
	t.Run("only a file that is not there is absent", func(t *testing.T) {
		t.Parallel()
		m := onNewest(t)
		m.Write(".mcp.json", "{}")
		m.finds("audit")
		m.Sh("rm .mcp.json; ln -s gone .mcp.json")
		m.finds("audit", unusable)
	})
}

func TestARuleForAServerThatIsNotConfigured(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.installServer()
		m.Write(".mcp.json", `{"mcpServers": {"my-db": {"command": "server"}}}`)
		m.Write(m.Config, `{"mcpServers": {"mine": {"command": "server"}}}`)
		rules := `{"permissions": {"allow": ["mcp__my_db__ping", "mcp__mine", "mcp__far", "mcp__claude_ai_Mail"]}}`
		m.Write(settingsFile, rules)
		slip := m.finds(".", "warning mcp-unknown-server", "note mcp-unknown-server").Findings[0]
		equal(t, m.jobResults([]rig.Call{ping("my-db")})[0].IsError, true)

		m.Write(settingsFile, strings.Replace(rules, `"`+slip.Subject+`"`, slip.Replacement, 1))
		m.finds(".", "note mcp-unknown-server")
		equal(t, m.jobResults([]rig.Call{ping("my-db")})[0].IsError, false)
	})
}

func TestNoValueOfAServerIsShown(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Env = append(m.Env, "TOOL=hunter2")
	m.Write(settingsFile, `{"permissions": {"allow": ["mcp__a", "mcp__b", "mcp__c", "mcp__d"]}}`)
	m.Write(".mcp.json", `{"mcpServers": {"a": {"url": "http://127.0.0.1:1/hunter2"}, "b": {"command": "x hunter2"},`+
		`"c": {"command": "${TOOL}"}, "d": {"command": "nosuch", "args": ["hunter2"], "env": {"A": "hunter2"}}}}`)
	m.Write(".claude/mcp.json", `{"mcpServers": {"e": {"args": ["hunter2"]}}}`)
	m.Write("../.mcp.json", `{"mcpServers": {"f": {"args": ["hunter2",]}}}`)
	var errors int
	for _, f := range m.report(".").Workspaces[0].Findings {
		if f.Severity == finding.Error {
			errors++
		}
	}
	equal(t, errors, 4)
	for _, format := range []string{"text", "json", "sarif", "github"} {
		out := m.preflight("check", "--format="+format)
		lacks(t, out.Stdout+out.Stderr, "hunter2")
	}
}
