package debrief

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

// settleServers finds out what became of the MCP servers that were still starting when the session began.
// No output tells, so it takes claude's own logs.
func (r Reader) settleServers(s Session) {
	pending := s.PendingServers
	s.PendingServers = nil
	for _, server := range pending {
		if slices.ContainsFunc(s.FailedServers, func(failed probe.Server) bool { return failed.Name == server.Name }) {
			continue
		}
		server.Status = r.loggedStatus(s, server.Name)
		if server.Status == "failed" {
			s.FailedServers = append(s.FailedServers, server)
		} else if server.Status != "connected" {
			s.PendingServers = append(s.PendingServers, server)
		}
	}
}

// loggedStatus takes the last of the session's logs for a server, since a resumed session has one for each job.
// A log is named for the time at which its claude started.
func (r Reader) loggedStatus(s Session, server string) string {
	const maxLogsTried = 50
	ended := cmp.Or(s.Ended(), time.Now()).UTC().Format("2006-01-02T15-04-05.000Z")
	lastName := strings.ReplaceAll(ended, ".", "-")
	var logs []string
	for _, folder := range entriesOf(r.LogDir) {
		if isFolderOf(s.Dir, folder) {
			logs = append(logs, entriesOf(filepath.Join(folder, claudecode.ServerLogPrefix+folderPrefix(server)))...)
		}
	}
	logs = slices.DeleteFunc(logs, func(path string) bool { return filepath.Base(path) > lastName })
	for _, path := range slices.Backward(logs[max(len(logs)-maxLogsTried, 0):]) {
		log, _, err := source.Open(path)
		if err != nil {
			continue
		}
		status := probe.ServerStatus(log, s.ID)
		_ = log.Close()
		if status != "" {
			return status
		}
	}
	return "pending"
}

// LiveFindings reports what did not load in a session that waited for its servers, and had these --plugin-dir.
func LiveFindings(s *probe.Session, pluginDirs []string) []finding.Finding {
	findings := serverFindings(s, pluginDirs...)
	for _, server := range s.PendingServers {
		findings = append(findings, serverFinding(server, finding.Warning,
			"was still starting when the live prompt was sent",
			"Raise --timeout, or run `claude mcp list` as the job's user to see why it is slow."))
	}
	return findings
}

// serverFindings reports the MCP servers and the plugins that did not load. Claude's own messages about them
// are left out, since they can quote a command line or a URL.
func serverFindings(s *probe.Session, pluginDirs ...string) []finding.Finding {
	var findings []finding.Finding
	for _, server := range s.FailedServers {
		problem := "did not start"
		if server.Status == "needs-auth" {
			problem = "needs a login"
		}
		findings = append(findings, serverFinding(server, finding.Error, problem+", so the session had none of its tools",
			"Run `claude mcp list` as the job's user to see why, and mend or remove the server."))
	}
	for _, plugin := range s.PluginErrors {
		findings = append(findings, pluginFinding(plugin, pluginDirs))
	}
	return findings
}

func pluginFinding(plugin probe.PluginError, pluginDirs []string) finding.Finding {
	name := shorten(cmp.Or(plugin.Plugin, "without a name"), false)
	f := finding.Finding{
		ID: ServerFailed.ID, Severity: finding.Error, Subject: name,
		Cure: "Run `claude plugin list` as the job's user to see why, and install, mend or remove the plugin.",
	}
	folder := inlineFolder(plugin, pluginDirs)
	if folder != "" {
		name = "in " + shorten(folder, false)
		f.Cure = "Run `claude plugin validate` on that folder to see why, and mend or remove the plugin."
	}
	f.Message = "the plugin " + name + " did not load in full (" + shorten(plugin.Type, false) + ")"
	return f
}

// inlineFolder returns the --plugin-dir that claude calls "inline[N]" for want of a name, or "".
// A release that gives the path does not count N along the flags.
func inlineFolder(plugin probe.PluginError, pluginDirs []string) string {
	if plugin.Path != "" && strings.HasPrefix(plugin.Plugin, "inline[") {
		return plugin.Path
	}
	for i, dir := range pluginDirs {
		if plugin.Plugin == fmt.Sprintf("inline[%d]", i) {
			return dir
		}
	}
	return ""
}

func serverFinding(server probe.Server, severity finding.Severity, problem, cure string) finding.Finding {
	name := shorten(server.Name, false)
	return finding.Finding{
		ID: ServerFailed.ID, Severity: severity, Subject: name, Message: "the MCP server " + name + " " + problem, Cure: cure,
	}
}
