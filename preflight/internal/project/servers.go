package project

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// ServersKey is the key under which a file lists its MCP servers.
const ServersKey = "mcpServers"

var errNoFile = errors.New("it does not exist")

// ServerFile is a place that declares MCP servers.
type ServerFile struct {
	*source.File
	// Scope is Project for an .mcp.json, Flag for --mcp-config, and User or Local for the parts of claude's config.
	Scope settings.Scope
	// Root is nil for an empty file. For a broken one it is as much as could be made out.
	Root *jsontree.Node
	// Broken says why the file could not be read or parsed.
	Broken error
}

// Server is one declared MCP server. Its Node can hold credentials, so show nothing of it but the name.
type Server struct {
	Name string
	File *ServerFile
	Node *jsontree.Node
}

// InToolName returns a server's name as it stands in the names of its tools, and so in rules.
func InToolName(server string) string {
	return strings.Map(func(c rune) rune {
		if c == '-' || c <= unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
			return c
		}
		return '_'
	}, server)
}

// Servers returns what the file declares, even if it is broken.
func (f *ServerFile) Servers() []Server {
	var servers []Server
	for _, node := range f.Root.Get(ServersKey).Members() {
		servers = append(servers, Server{Name: node.Key, File: f, Node: node})
	}
	return servers
}

// ReplacedServers returns the servers under each "mcpServers" that a later key of that name replaces.
func (f *ServerFile) ReplacedServers() []Server {
	if !f.Root.Is(jsontree.Object) {
		return nil
	}
	var servers []Server
	last := f.Root.Get(ServersKey)
	for _, member := range f.Root.Children {
		if member.Key != ServersKey || member == last {
			continue
		}
		for _, node := range member.Members() {
			servers = append(servers, Server{Name: node.Key, File: f, Node: node})
		}
	}
	return servers
}

// ServerNames returns the names in the job's files, flags and config, whether or not they start, sorted and each once.
// Plugins and an account can bring more.
func (p *Project) ServerNames() []string {
	var names []string
	for _, file := range slices.Concat(p.ServerFiles(), p.ConfigServers()) {
		for _, server := range file.Servers() {
			names = append(names, server.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReadServerFile returns nil if there is no such file.
func (p *Project) ReadServerFile(scope settings.Scope, path string) *ServerFile {
	text := source.Read(p.Root, path)
	if text == nil {
		return nil
	}
	return parseServerFile(scope, text)
}

func parseServerFile(scope settings.Scope, text *source.File) *ServerFile {
	file := &ServerFile{File: text, Scope: scope}
	file.Root, file.Broken = jsontree.Parse(text)
	// Claude takes UTF-16 in a settings file, but not here.
	if text.IsUTF16() {
		file.Broken = &jsontree.SyntaxError{Problem: "it is not UTF-8", Cure: "Save it as UTF-8."}
	}
	return file
}

func (p *Project) serverFiles() []*ServerFile {
	files := []*ServerFile{p.ReadServerFile(settings.Managed, filepath.Join(p.ManagedDir, "managed-mcp.json"))}
	for _, value := range slices.Backward(p.Flags.MCPConfigs) {
		files = append(files, p.flagServerFile(value))
	}
	// Unlike settings, an .mcp.json counts in every parent directory, even outside the checkout.
	for _, dir := range source.Upward(p.Dir) {
		files = append(files, p.ReadServerFile(settings.Project, filepath.Join(dir, ".mcp.json")))
	}
	return slices.DeleteFunc(files, func(file *ServerFile) bool { return file == nil })
}

func (p *Project) flagServerFile(value string) *ServerFile {
	text, path := p.readFlag("--mcp-config", value)
	if text == nil {
		return &ServerFile{File: source.Inline(source.Name(p.Root, path), ""), Scope: settings.Flag, Broken: errNoFile}
	}
	return parseServerFile(settings.Flag, text)
}
