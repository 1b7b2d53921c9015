package dialog

import (
	"context"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/trustfile"
)

// A server is approved in the user's settings, since claude would move a list in the config into the checkout.
// The settings do not say who approved a name, or for which workspace. So we keep that in the workspace's entry in
// the config, under this key of our own, and never take back a name that is not there.
const recordKey = "preflightApprovedServers"

// ApprovedServers returns the names of the servers that we have approved, by trust key.
func ApprovedServers(ctx context.Context, config trustfile.Config) (map[string][]string, error) {
	return config.Lists(ctx, recordKey)
}

// approveServers returns the edits for the project's servers, but for those that the user has answered for.
func approveServers(ctx context.Context, p *project.Project) (edits Edits, err error) {
	servers := projectServers(p)
	if len(servers) == 0 {
		return edits, nil
	}
	// A parallel run writes its record before its approval, so they are read in the other order.
	approved := listedIn(ctx, p.Config.UserSettings(), servers, claudecode.ApprovedServersKey)
	rejected := listedIn(ctx, p.Config.UserSettings(), servers, claudecode.RejectedServersKey)
	records, err := ApprovedServers(ctx, p.Config)
	ours := namesIn(records)
	for _, server := range servers {
		name := server.Name
		if rejected[name] || approved[name] && !ours[name] {
			continue
		}
		edits.Config = append(edits.Config, addItem(name, trustfile.EntryPath(p.Keys[0], recordKey)...))
		edits.Settings = append(edits.Settings, addItem(name, claudecode.ApprovedServersKey))
	}
	return edits, err
}

// WithdrawServers returns for each key the edits that take back our approvals.
// An approval goes by name, so it stays if we gave it for another key too.
func WithdrawServers(ctx context.Context, config trustfile.Config, keys []string) (map[string]Edits, error) {
	records, err := ApprovedServers(ctx, config)
	leaving := map[string][]string{}
	for _, key := range keys {
		if names, ok := records[key]; ok {
			leaving[key] = names
			delete(records, key)
		}
	}
	stays := namesIn(records)

	byKey := map[string]Edits{}
	for key, names := range leaving {
		record := trustfile.EntryPath(key, recordKey)
		edits := Edits{Config: []trustfile.Edit{{Action: trustfile.Prune, Path: record}}}
		for _, name := range names {
			edits.Config = append(edits.Config, undo(addItem(name, record...)))
			if !stays[name] {
				edits.Settings = append(edits.Settings, undo(addItem(name, claudecode.ApprovedServersKey)))
			}
		}
		byKey[key] = edits
	}
	return byKey, err
}

func namesIn(records map[string][]string) map[string]bool {
	names := map[string]bool{}
	for _, record := range records {
		for _, name := range record {
			names[name] = true
		}
	}
	return names
}
