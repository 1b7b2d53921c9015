package checks

import (
	"slices"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// serverSwitches are the lists that keep servers from starting. Each maps a name to the file that lists it.
type serverSwitches struct {
	in *Input
	// rejected is for the servers of an .mcp.json only, by their names in rules.
	rejected         map[string]string
	denied, disabled map[string]string
	// allowed is nil unless there is an allowedMcpServers that goes by names alone.
	allowed map[string]bool
	// managed, if there is such a file, has the only servers that start.
	managed *project.ServerFile
}

func readServerSwitches(in *Input) serverSwitches {
	s := serverSwitches{in: in, rejected: map[string]string{}, denied: map[string]string{}, disabled: map[string]string{}}
	var allowList []*jsontree.Node
	hasAllowList := false
	for _, file := range in.Files {
		if !in.counts(file) {
			continue
		}
		s.reject(file.Root, file.Name)
		for _, item := range file.At("deniedMcpServers").Items() {
			s.denied[item.Get("serverName").Str()] = file.Name
		}
		hasAllowList = hasAllowList || file.At("allowedMcpServers").Is(jsontree.Array)
		allowList = append(allowList, file.At("allowedMcpServers").Items()...)
	}
	isNameless := func(item *jsontree.Node) bool { return item.Get("serverName") == nil }
	if hasAllowList && !slices.ContainsFunc(allowList, isNameless) {
		s.allowed = map[string]bool{}
		for _, item := range allowList {
			s.allowed[item.Get("serverName").Str()] = true
		}
	}
	if !in.OnMachine {
		return s
	}
	for _, file := range in.ServerFiles() {
		if file.Scope == settings.Managed {
			s.managed = file
		}
	}
	for _, part := range in.ConfigServers() {
		if part.Scope != settings.Local {
			continue
		}
		s.reject(part.Root, part.Name)
		for _, item := range part.Root.Get("disabledMcpServers").Items() {
			s.disabled[item.Str()] = part.Name
		}
	}
	return s
}

func (s serverSwitches) reject(root *jsontree.Node, file string) {
	for _, item := range root.Get("disabledMcpjsonServers").Items() {
		s.rejected[project.InToolName(item.Str())] = file
	}
}

// skips says why claude passes over one definition, and looks for the next of that name.
func (s serverSwitches) skips(server project.Server) *serverFault {
	cause := s.in.whyUnread(server.File)
	if cause != "" {
		return &serverFault{
			effect: "is switched off by " + cause, cure: "Start the job without it, or name the server in --mcp-config.",
		}
	}
	file := s.rejected[project.InToolName(server.Name)]
	if file != "" && server.File.Scope == settings.Project {
		return listedIn("disabledMcpjsonServers", file)
	}
	return nil
}

// stops says why claude starts no server of this name.
func (s serverSwitches) stops(name string) *serverFault {
	switch {
	case s.managed != nil && s.managed.Root.Get(project.ServersKey, name) == nil:
		return &serverFault{effect: "is switched off by managed policy", cure: "Have it added to " + s.managed.Name + "."}
	case s.denied[name] != "":
		return listedIn("deniedMcpServers", s.denied[name])
	case s.disabled[name] != "":
		return listedIn("disabledMcpServers", s.disabled[name])
	case s.allowed != nil && !s.allowed[name]:
		return &serverFault{effect: "is switched off by allowedMcpServers", cure: "Add it to that list."}
	}
	return nil
}

func listedIn(key, file string) *serverFault {
	return &serverFault{effect: "is switched off by " + key, cure: "Take it off that list in " + file + "."}
}

// whyUnread returns the flag or variable that keeps claude from reading a file of servers, or "".
func (in *Input) whyUnread(file *project.ServerFile) string {
	isGiven := file.Scope == settings.Flag || file.Scope == settings.Managed
	switch {
	case in.startsSafe(), in.startsBare() && !isGiven:
		return minimalStart(in).Subject
	case in.Flags.StrictMCPConfig && !isGiven:
		return "--strict-mcp-config"
	case !in.Reads(file.Scope):
		return "--setting-sources"
	}
	return ""
}
