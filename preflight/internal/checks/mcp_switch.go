package checks

import (
	"cmp"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// serverSwitches are the lists that keep servers from starting.
type serverSwitches struct {
	in *Input
	// rejected is for the servers of an .mcp.json only, by their names in rules. Banned is for any, by their own.
	rejected, banned map[string]*diagnosis
	// allowed is nil unless there is an allowedMcpServers that goes by names alone.
	allowed map[string]bool
	// managed, if there is such a file, has the only servers that start.
	managed *project.ServerFile
}

func readServerSwitches(in *Input) serverSwitches {
	s := serverSwitches{
		in: in, rejected: map[string]*diagnosis{}, banned: map[string]*diagnosis{}, allowed: allowedServers(in),
	}
	for _, file := range in.Loaded() {
		s.reject(file.Root, file.Name)
		for _, item := range file.At("deniedMcpServers").Items() {
			s.banned[item.Get("serverName").Str()] = listedIn("deniedMcpServers", file.Name)
		}
	}
	for _, file := range in.allServerFiles() {
		switch file.Scope {
		case settings.Managed:
			s.managed = file
		case settings.Local:
			s.reject(file.Root, file.Name)
			for _, item := range file.Root.Get("disabledMcpServers").Items() {
				s.banned[item.Str()] = cmp.Or(s.banned[item.Str()], listedIn("disabledMcpServers", file.Name))
			}
		}
	}
	return s
}

func (s serverSwitches) reject(root *jsontree.Node, file string) {
	for _, item := range root.Get(claudecode.RejectedServersKey).Items() {
		s.rejected[project.InToolName(item.Str())] = listedIn(claudecode.RejectedServersKey, file)
	}
}

func allowedServers(in *Input) (allowed map[string]bool) {
	for _, file := range in.Loaded() {
		list := file.At("allowedMcpServers")
		if allowed == nil && list.Is(jsontree.Array) {
			allowed = map[string]bool{}
		}
		for _, item := range list.Items() {
			if item.Get("serverName") == nil {
				return nil
			}
			allowed[item.Get("serverName").Str()] = true
		}
	}
	return allowed
}

// skips says why claude passes over one definition, and looks for the next of that name.
func (s serverSwitches) skips(server project.Server) *diagnosis {
	cause := s.in.whyUnread(server.File)
	if cause != "" {
		return &diagnosis{
			effect: "is switched off by " + cause, cure: "Start the job without it, or name the server in --mcp-config.",
		}
	}
	if server.File.Scope == settings.Project {
		return s.rejected[project.InToolName(server.Name)]
	}
	return nil
}

// stops says why claude starts neither this definition nor another of its name.
func (s serverSwitches) stops(server project.Server) *diagnosis {
	name := server.Name
	switch {
	case s.managed != nil && s.managed.Root.Get(project.ServersKey, name) == nil:
		return &diagnosis{effect: "is switched off by managed policy", cure: "Have it added to " + s.managed.Name + "."}
	case s.banned[name] != nil:
		return s.banned[name]
	case s.allowed != nil && !s.allowed[name]:
		return &diagnosis{effect: "is switched off by allowedMcpServers", cure: "Add it to that list."}
	}
	return s.deniesCommand(server)
}

func (s serverSwitches) deniesCommand(server project.Server) *diagnosis {
	variables := &serverVariables{in: s.in}
	for _, file := range s.in.Loaded() {
		for _, item := range file.At("deniedMcpServers").Items() {
			denied := variables.expandAll(stringsOf(item.Get("serverCommand")))
			if slices.Equal(denied, variables.expandAll(commandOf(server.Node))) {
				return listedIn("deniedMcpServers", file.Name)
			}
		}
	}
	return nil
}

func listedIn(key, file string) *diagnosis {
	return &diagnosis{effect: "is switched off by " + key, cure: "Take it off that list in " + file + "."}
}

// whyUnread returns the flag or variable that keeps claude from reading a file of servers, or "".
func (in *Input) whyUnread(file *project.ServerFile) string {
	isGiven := file.Scope == settings.Flag || file.Scope == settings.Managed
	switch {
	case in.startsSafe(), in.StartsBare() && !isGiven:
		return in.minimalSwitch()
	case in.Flags.StrictMCPConfig && !isGiven:
		return "--strict-mcp-config"
	case !in.Reads(file.Scope):
		return "--setting-sources"
	}
	return ""
}
