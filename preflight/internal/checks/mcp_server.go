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
		allowedBy := allowedServers(in)
		if len(allowedBy)+len(in.serverFiles()) == 0 {
			return nil // There is no need to read the config.
		}
		declared, switches := in.declaredServers(), readServerSwitches(in)
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			allow := allowedBy[serverOfTool(project.InToolName(name))]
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

// serverFault is what keeps a server from working.
type serverFault struct {
	// effect follows the server's name.
	effect    string
	why, cure string
	// certain is true if the server is lost, and not by anybody's choice.
	certain bool
}

// declaredServers has the definitions of each name, the strongest first. In an audit they are the repository's.
func (in *Input) declaredServers() map[string][]project.Server {
	files := in.serverFiles()
	if in.OnMachine {
		files = append(files, in.ConfigServers()...)
	}
	strength := []settings.Scope{settings.Managed, settings.Flag, settings.Local, settings.Project, settings.User}
	slices.SortStableFunc(files, func(a, b *project.ServerFile) int {
		return slices.Index(strength, a.Scope) - slices.Index(strength, b.Scope)
	})
	declared := map[string][]project.Server{}
	for _, file := range files {
		for _, server := range file.Servers() {
			declared[server.Name] = append(declared[server.Name], server)
		}
	}
	return declared
}

// startServer follows claude to the first definition that it accepts, and says what becomes of that.
func startServer(in *Input, definitions []project.Server, switches serverSwitches) (project.Server, *serverFault) {
	var firstFault *serverFault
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

// serverOfRule returns the server that an MCP rule names, or "".
func serverOfRule(entry *settings.Entry) string {
	rest, isMCP := strings.CutPrefix(entry.Tool, "mcp__")
	if !isMCP || entry.List == settings.Directory {
		return ""
	}
	return serverOfTool(rest)
}

// serverOfTool cuts a name where claude does, at its first double underscore.
func serverOfTool(name string) string {
	server, _, _ := strings.Cut(name, "__")
	return server
}

// allowedServers has the strongest allow rule for each server that has one.
func allowedServers(in *Input) map[string]*settings.Entry {
	allowed := map[string]*settings.Entry{}
	for _, entry := range mcpRules(in) {
		if entry.List == settings.Allow {
			allowed[serverOfRule(entry)] = entry
		}
	}
	return allowed
}

func mcpRules(in *Input) []*settings.Entry {
	var rules []*settings.Entry
	for _, file := range in.Files {
		if !in.counts(file) {
			continue
		}
		for _, entry := range file.Entries {
			if serverOfRule(entry) != "" {
				rules = append(rules, entry)
			}
		}
	}
	return rules
}

// LostServers returns the declared servers that certainly cannot start or are switched off, named as in their tools.
func (in *Input) LostServers() []string {
	var lost []string
	switches := readServerSwitches(in)
	for name, definitions := range in.declaredServers() {
		server, fault := startServer(in, definitions, switches)
		if fault != nil && (fault.certain || switches.skips(server) != nil || switches.stops(name) != nil) {
			lost = append(lost, project.InToolName(name))
		}
	}
	return lost
}
