package checks

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// serverFiles returns the files and flags that bear on the job. In an audit the machine's own do not.
func (in *Input) serverFiles() []*project.ServerFile {
	return slices.DeleteFunc(slices.Clone(in.ServerFiles()), func(file *project.ServerFile) bool {
		return !in.OnMachine && (file.Scope != settings.Project || !source.Within(in.Root, file.Path))
	})
}

// allServerFiles adds the lists in claude's config, which can be costly to read.
func (in *Input) allServerFiles() []*project.ServerFile {
	if !in.OnMachine {
		return in.serverFiles()
	}
	return append(in.serverFiles(), in.ConfigServers()...)
}

// misplacedServerFiles returns the files in which people put servers, and in which claude looks for none.
func (in *Input) misplacedServerFiles() []*project.ServerFile {
	var files []*project.ServerFile
	for _, account := range in.Loaded() {
		files = append(files, &project.ServerFile{File: account.File.File, Scope: account.Scope, Root: account.Root})
	}
	for _, name := range []string{"mcp.json", ".mcp.json"} {
		files = append(files, in.ReadServerFile(settings.Project, filepath.Join(in.Dir, ".claude", name)))
		if in.OnMachine && in.UserDir != filepath.Join(in.Dir, ".claude") {
			files = append(files, in.ReadServerFile(settings.User, filepath.Join(in.UserDir, name)))
		}
	}
	return slices.DeleteFunc(files, func(file *project.ServerFile) bool { return file == nil || len(file.Servers()) == 0 })
}

// declaredServers has the definitions of each name, the strongest first. In an audit they are the repository's.
func (in *Input) declaredServers() map[string][]project.Server {
	files := in.allServerFiles()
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

// mcpRule is a rule that names an MCP server.
type mcpRule struct {
	*settings.Entry
	server string
}

// mcpRules returns those of the files that load, the weakest first.
func mcpRules(in *Input) []mcpRule {
	var rules []mcpRule
	for _, row := range in.Rows() {
		server, _, _ := rule.SplitMCP(row.Tool)
		if server != "" && row.List != settings.Directory {
			rules = append(rules, mcpRule{row.Entry, server})
		}
	}
	return rules
}

// nameInRules returns what a rule has to write for a declared server.
func nameInRules(server string) string {
	name, _, _ := strings.Cut(project.InToolName(server), "__")
	return name
}
