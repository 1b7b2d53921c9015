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
func projectServers(p *project.Project) []project.Server {
	var servers []project.Server
	for _, file := range p.ServerFiles() {
		if file.Scope == settings.Project && file.Broken == nil {
			servers = append(servers, file.Servers()...)
		}
	}
	servers = slices.DeleteFunc(append(servers, p.SkillPluginServers()...), checks.SkipsServer)
	seen := map[string]bool{}
	return slices.DeleteFunc(servers, func(server project.Server) bool {
		isRepeat := seen[server.Name]
		seen[server.Name] = true
		return isRepeat
	})
}

func (s Session) servers(ctx context.Context) (dialogs []dialog) {
	servers := projectServers(s.Project)
	_, all := s.Setting(claudecode.AllServersApprovedKey)
	// Bypass mode has a dialog of its own, after which the servers start unasked.
	asksNothing := all.Is(jsontree.True) || s.Flags.StrictMCPConfig || s.Mode().Name == claudecode.BypassMode
	if len(servers) == 0 || asksNothing || !s.Flags.Loads("project") {
		return nil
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
		dialogs = append(dialogs, dialog{Finding: finding.Finding{
			Location: finding.Location{File: server.File.Name, Line: server.File.Line(server.Node.KeySpan.Start)},
			Subject:  MCP + ":" + server.Name, Cure: s.cureInSettings(MCP, claudecode.ApprovedServersKey),
			Message: "claude would ask whether to use the MCP server " + jsontree.Quote(server.Name),
		}})
	}
	return dialogs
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
	inside := func(key string) []string { return append(slices.Clone(at), key) }
	lacking, err := file.Needed(ctx, []trustfile.Edit{setTrue(inside(claudecode.AllServersApprovedKey)...)})
	if err == nil && len(lacking) == 0 {
		return nil
	}
	for _, list := range answerLists {
		listed := listedIn(ctx, file, servers, inside(list)...)
		servers = slices.DeleteFunc(servers, func(server project.Server) bool { return listed[server.Name] })
	}
	return servers
}

// listedIn returns the names of those servers that the list at a path in a file has.
func listedIn(ctx context.Context, file trustfile.Config, servers []project.Server, path ...string) map[string]bool {
	var removals []trustfile.Edit
	for _, server := range servers {
		removals = append(removals, undo(addItem(server.Name, path...)))
	}
	// What a removal would change is what the file holds. A corrupt file is reported when it is written or judged.
	held, _ := file.Needed(ctx, removals)
	listed := map[string]bool{}
	for _, e := range held {
		listed[e.Item] = true
	}
	return listed
}
