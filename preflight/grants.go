package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// trustNouns names each kind of item that trust switches on, in the order in which they are told.
var trustNouns = []struct{ kind, one, many string }{
	{string(settings.Allow), "allow rule", "allow rules"},
	{string(settings.Directory), "additional directory", "additional directories"},
	{inventory.Hook, "agent hook", "agent hooks"},
	{inventory.MCPServer, "MCP server of an agent", "MCP servers of agents"},
	{inventory.Helper, "headers helper", "headers helpers"},
	{inventory.Plugin, "plugin", "plugins"},
	{inventory.Setting, "marketplace", "marketplaces"},
}

func repositoryFiles(p *project.Project) []*settings.File {
	return slices.DeleteFunc(slices.Clone(p.Files), func(file *settings.File) bool {
		return !file.Scope.InRepository() || file.Reach == settings.Above
	})
}

// sayWhatTrustEnables says in words what newly added trust switches on.
func sayWhatTrustEnables(_ context.Context, w workspace) (workspace, error) {
	if !w.Changed || w.Trust == TrustAlready {
		return w, nil
	}
	p, err := w.project()
	if err != nil {
		return w, err
	}
	counts := map[string]int{}
	for _, item := range inventory.HeldBack(p) {
		counts[item.Kind]++
	}
	var parts []string
	for _, noun := range trustNouns {
		if counts[noun.kind] == 1 {
			parts = append(parts, "1 "+noun.one)
		} else if counts[noun.kind] > 1 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[noun.kind], noun.many))
		}
	}
	w.Enabled = cmp.Or(strings.Join(parts, ", "), "no grants yet")
	return w, nil
}

// findLossesWithoutTrust reports what an untrusted workspace loses without an Ignoring line from claude.
func (r request) findLossesWithoutTrust(ctx context.Context, w workspace) (workspace, error) {
	if w.Trust != TrustUntrusted {
		return w, nil
	}
	input, err := w.checkInput(ctx)
	if err != nil {
		return w, err
	}
	return r.withFindings(w, checks.Run(checks.ForUntrusted, input)...), nil
}

// listGrants lists all that the repository allows or runs.
func listGrants(ctx context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	taken, err := inventory.Take(ctx, p, repositoryFiles(p))
	for _, item := range taken.Items {
		isDetail := slices.Contains([]string{inventory.Script, inventory.PluginFile, inventory.Order}, item.Kind)
		// Any other plugin loads only if a setting or a flag names it.
		isIdle := item.Kind == inventory.Plugin && !item.NeedsTrust
		if !item.Grants && item.Kind != inventory.Mode || isDetail || isIdle {
			continue
		}
		grant := Grant{Kind: item.Kind, Name: item.Name, Value: item.Shown(), File: item.File.Name}
		if item.IsPrivate() {
			grant.Name, grant.Value = item.File.Name, "(a link out of the tracked files, so not shown)"
		}
		grant.NeedsTrust = item.NeedsTrust
		w.Brings = append(w.Brings, grant)
	}
	return w, err
}
