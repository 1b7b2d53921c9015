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
		rules := slices.DeleteFunc(mcpRules(in), func(entry *settings.Entry) bool {
			name := serverOfRule(entry)
			return entry.File.Scope == settings.User || entry.File.Scope == settings.Managed ||
				name != project.InToolName(name) || isForeignServer(name)
		})
		if len(rules) == 0 {
			return nil
		}
		names := knownServerNames(in)
		noted := map[string]bool{}
		for _, entry := range rules {
			name := serverOfRule(entry)
			_, isKnown := slices.BinarySearch(names, name)
			if isKnown {
				continue
			}
			f := finding.Finding{Location: entry.Locate(), Subject: entry.Text, Message: "no server of this name is configured"}
			switch near := nearServer(name, names[:min(len(names), maxServersCompared)]); {
			case near != "":
				f.Severity = finding.Warning
				f.Replacement = jsontree.Quote(strings.Replace(entry.Text, "mcp__"+name, "mcp__"+near, 1))
				f.Cure = "Use " + f.Replacement + "."
			case entry.List == settings.Allow && !noted[name]:
				f.Severity, f.Why = finding.Note, "It may yet come from elsewhere, such as an account."
				f.Cure = "If it does not, add it to .mcp.json."
			default:
				continue
			}
			noted[name] = true
			found = append(found, f)
		}
		return found
	},
}

func isForeignServer(name string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return name == "ide" || slices.Contains(claudecode.ReservedServerNames, name) ||
		slices.ContainsFunc(claudecode.ForeignServerPrefixes, hasPrefix)
}

// knownServerNames are sorted, and spelt as in rules. They include the servers that have a finding of their own.
func knownServerNames(in *Input) []string {
	var names []string
	add := func(name string) { names = append(names, serverOfTool(project.InToolName(name))) }
	for name := range in.declaredServers() {
		add(name)
	}
	for _, file := range in.misplacedServerFiles() {
		for _, server := range file.Servers() {
			add(server.Name)
		}
	}
	for _, file := range in.serverFiles() {
		if file.Root.Get(project.ServersKey) != nil {
			continue
		}
		for _, server := range slices.Concat(file.Root.Members(), file.Root.Get("servers").Members()) {
			add(server.Key)
		}
	}
	for _, agent := range in.projectAgents() {
		servers := agent.File.Field(project.ServersKey).JSON()
		for _, item := range slices.Concat(servers.Items(), []*jsontree.Node{servers}) {
			for _, server := range item.Members() {
				add(server.Key)
			}
		}
	}
	slices.Sort(names)
	return names
}

// nearServer returns the known name that name is a slip for, or "". Names that differ in a digit are siblings.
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
