package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
)

// These bound the search for a near name.
const (
	maxServersCompared = 50
	maxNearName        = 64
)

var mcpUnknownServer = Check{
	ID:  "mcp-unknown-server",
	Doc: "A rule names an MCP server that is not configured",
	Find: func(in *Input) (found []finding.Finding) {
		rules := slices.DeleteFunc(mcpRules(in), func(r mcpRule) bool {
			return r.File.Scope == settings.User || r.File.Scope == settings.Managed ||
				r.server != project.InToolName(r.server) || isForeignServer(r.server)
		})
		if len(rules) == 0 {
			return nil
		}
		names := knownServerNames(in)
		noted := map[string]bool{}
		for _, r := range rules {
			_, isKnown := slices.BinarySearch(names, r.server)
			if isKnown {
				continue
			}
			f := finding.Finding{Location: r.Locate(), Subject: r.Text, Message: "no server of this name is configured"}
			near := nearServer(r.server, names[:min(len(names), maxServersCompared)])
			switch {
			case near != "":
				f.Severity = finding.Warning
				f.Replacement = jsontree.Quote(strings.Replace(r.Text, "mcp__"+r.server, "mcp__"+near, 1))
				f.Cure = "Use " + f.Replacement + "."
			case r.List == settings.Allow && !noted[r.server]:
				f.Severity, f.Why = finding.Note, "It may yet come from elsewhere, such as an account."
				f.Cure = "If it does not, add it to .mcp.json."
				if slices.ContainsFunc(in.serverFiles(), isEmptyProjectFile) {
					f.Severity, f.Message = finding.Warning, f.Message+", and .mcp.json is empty"
				}
			default:
				continue
			}
			noted[r.server] = true
			found = append(found, f)
		}
		return found
	},
}

// isEmptyProjectFile is true of an .mcp.json that is blank or {}, as after a step that failed to write it.
func isEmptyProjectFile(file *project.ServerFile) bool {
	return file.Scope == settings.Project && file.Broken == nil && len(file.Root.Members()) == 0
}

func isForeignServer(name string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return name == "ide" || slices.Contains(claudecode.ReservedServerNames, name) ||
		slices.ContainsFunc(claudecode.ForeignServerPrefixes, hasPrefix)
}

// knownServerNames are sorted, and spelt as in rules. They include the servers that have a finding of their own.
func knownServerNames(in *Input) []string {
	var names []string
	add := func(name string) { names = append(names, nameInRules(name)) }
	for name := range in.declaredServers() {
		add(name)
	}
	for _, file := range in.misplacedServerFiles() {
		for _, server := range file.Servers() {
			add(server.Name)
		}
	}
	for _, file := range in.serverFiles() {
		for _, server := range file.ReplacedServers() {
			add(server.Name)
		}
		if file.Root.Get(project.ServersKey) != nil {
			continue
		}
		for _, server := range slices.Concat(file.Root.Members(), file.Root.Get("servers").Members()) {
			add(server.Key)
		}
	}
	for _, agent := range in.projectAgents() {
		for _, item := range agent.File.Field(project.ServersKey).JSON().OneOrMany() {
			for _, server := range item.Members() {
				add(server.Key)
			}
		}
	}
	slices.Sort(names)
	return names
}

// nearServer returns the known name that name is a slip for, or "".
// Names that differ only in a final number, such as db1 and db2, are taken to be different servers.
func nearServer(name string, known []string) string {
	withoutDigits := func(text string) string { return strings.TrimRight(text, "0123456789") }
	for _, candidate := range known {
		if len(name) > maxNearName || len(candidate) > maxNearName {
			continue
		}
		folded := spelling.Fold(candidate)
		isSlip := spelling.Fold(name) == folded || spelling.LikelyMeant(name, []string{folded}) != ""
		if isSlip && withoutDigits(name) != withoutDigits(candidate) {
			return candidate
		}
	}
	return ""
}
