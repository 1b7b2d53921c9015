package checks

import (
	"maps"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

var mcpServerUnavailable = Check{
	ID:  "mcp-server-unavailable",
	Doc: "An MCP server cannot start, is switched off, or gets an unset variable",
	Find: func(in *Input) (found []finding.Finding) {
		allowedBy := map[string]*settings.Entry{} // the strongest allow rule for each server
		for _, r := range mcpRules(in) {
			if r.List == settings.Allow {
				allowedBy[r.server] = r.Entry
			}
		}
		if len(allowedBy)+len(in.serverFiles()) == 0 {
			return nil // There is no need to read the config.
		}
		declared, switches := in.declaredServers(), readServerSwitches(in)
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			allow := allowedBy[nameInRules(name)]
			server, fault := startServer(in, declared[name], switches)
			// The user's own servers are not this job's concern until a rule names them.
			isUsers := server.File.Scope == settings.User || server.File.Scope == settings.Local
			if fault == nil || isUsers && allow == nil {
				continue
			}
			isNeeded := allow != nil && (!isUsers || allow.File.Scope != settings.User)
			f := finding.Finding{
				Severity: errorIf(fault.certain && isNeeded), Location: withoutExcerpt(server.File, server.Node.KeySpan),
				Subject: name, Message: "the MCP server " + settings.Shorten(name) + " " + fault.effect,
				Why: fault.why, Cure: fault.cure,
			}
			if f.Severity == finding.Error {
				f.Why = strings.TrimSpace(f.Why + " An allow rule names this server, but the job will not have its tools.")
			}
			found = append(found, f)
		}
		return found
	},
}

// startServer follows claude to the first definition that it accepts, and says what becomes of that.
func startServer(in *Input, definitions []project.Server, switches serverSwitches) (project.Server, *diagnosis) {
	var firstFault *diagnosis
	for i, server := range definitions {
		if server.File.Broken != nil && in.whyUnread(server.File) == "" {
			continue // The file has a finding of its own.
		}
		fault := switches.skips(server)
		if fault == nil {
			fault = shapeFault(server)
		}
		if fault == nil {
			return server, runFault(in, server, switches)
		}
		if i == 0 {
			firstFault = fault
		}
	}
	return definitions[0], firstFault
}

// LostServers returns the declared servers that certainly cannot start or are switched off, named as in their tools.
func (in *Input) LostServers() []string {
	var lost []string
	switches := readServerSwitches(in)
	for name, definitions := range in.declaredServers() {
		server, fault := startServer(in, definitions, switches)
		if fault != nil && (fault.certain || switches.skips(server) != nil || switches.stops(server) != nil) {
			lost = append(lost, project.InToolName(name))
		}
	}
	return lost
}
