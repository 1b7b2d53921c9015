package dialog

import (
	"context"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/trustfile"
)

var answerLists = []string{claudecode.ApprovedServersKey, claudecode.RejectedServersKey}

// projectServers returns the servers that need approval, each name once.
func projectServers(p *project.Project) (servers []project.Server) {
	seen := map[string]bool{}
	for _, file := range p.ServerFiles() {
		if file.Scope != settings.Project || file.Broken != nil {
			continue
		}
		for _, server := range file.Servers() {
			if !checks.SkipsServer(server) && !seen[server.Name] {
				servers = append(servers, server)
				seen[server.Name] = true
			}
		}
	}
	return servers
}

func serverNames(p *project.Project) (names []string) {
	for _, server := range projectServers(p) {
		names = append(names, server.Name)
	}
	return names
}

func (s Session) servers(ctx context.Context) (findings []finding.Finding, err error) {
	servers := projectServers(s.Project)
	_, all := s.Setting(claudecode.AllServersApprovedKey)
	// Bypass mode has a dialog of its own, after which the servers start unasked.
	asksNothing := all.Is(jsontree.True) || s.Flags.StrictMCPConfig || s.Mode().Name == bypassMode
	if len(servers) == 0 || asksNothing || !s.Flags.Loads("project") {
		return nil, nil
	}

	answered := s.answeredInSettings()
	servers = slices.DeleteFunc(servers, func(server project.Server) bool { return answered[s.listedAs(server.Name)] })
	// Claude moves answers from the config to the local settings, perhaps since we read those.
	keyDir := trustfile.KeyDir(s.Keys[0])
	servers = unansweredIn(ctx, s.Config, trustfile.EntryPath(s.Keys[0]), servers)
	if s.Flags.Loads("local") {
		servers = unansweredIn(ctx, trustfile.Settings(filepath.Join(keyDir, ".claude/settings.local.json")), nil, servers)
	}

	for _, server := range servers {
		findings = append(findings, finding.Finding{
			Location: finding.Location{File: server.File.Name, Line: server.File.Line(server.Node.KeySpan.Start)},
			Subject:  MCP + ":" + server.Name, Cure: s.cure(MCP),
			Message: "claude would ask whether to use the MCP server " + jsontree.Quote(server.Name),
		})
	}
	return findings, nil
}

func (s Session) answeredInSettings() map[string]bool {
	answered := map[string]bool{}
	for _, account := range s.Loaded() {
		for _, list := range answerLists {
			for _, item := range account.At(list).Items() {
				answered[s.listedAs(item.Str())] = true
			}
		}
	}
	for _, e := range s.Planned.Settings {
		if e.Path[0] == claudecode.ApprovedServersKey && s.Flags.Loads("user") {
			answered[s.listedAs(e.Item)] = true
		}
	}
	return answered
}

// listedAs is the same for names that the release does not tell apart.
func (s Session) listedAs(name string) string {
	if s.Version.Has(claudecode.ExactServerApproval) {
		return name
	}
	return project.InToolName(name)
}

// unansweredIn returns the servers that the object at a path in a file says nothing about.
// A file that cannot be read answers nothing.
func unansweredIn(ctx context.Context, file trustfile.Config, at []string, servers []project.Server) []project.Server {
	if len(servers) == 0 {
		return nil
	}
	all := setTrue(append(slices.Clone(at), claudecode.AllServersApprovedKey)...)
	// What a withdrawal would change is what the file holds.
	withdrawals := []trustfile.Edit{undo(all)}
	for _, server := range servers {
		for _, list := range answerLists {
			withdrawals = append(withdrawals, undo(addItem(server.Name, append(slices.Clone(at), list)...)))
		}
	}
	held, _ := file.Needed(ctx, withdrawals)
	answered := map[string]bool{}
	for _, e := range held {
		if e.Action == trustfile.SetFalse {
			return nil
		}
		answered[e.Item] = true
	}
	return slices.DeleteFunc(servers, func(server project.Server) bool { return answered[server.Name] })
}
