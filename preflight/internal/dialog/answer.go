// Package dialog knows the dialogs at which a terminal session of claude waits, and the values that answer them.
package dialog

import (
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/trustfile"
)

// The dialogs that ask for consent, as --accept names them.
const (
	APIKey  = "api-key"
	MCP     = "mcp"
	Imports = "imports"
	Bypass  = "bypass"
)

// Consents lists them.
var Consents = []string{APIKey, MCP, Imports, Bypass}

// Edits are changes to claude's config and to the user's settings.
type Edits struct{ Config, Settings []trustfile.Edit }

// Answers returns the edits that clear the dialogs that are no consent, and those that are accepted.
func Answers(p *project.Project, accepted []string) Edits {
	edits := Edits{Config: []trustfile.Edit{setTrue(claudecode.OnboardedKey), setTrue(claudecode.ModeOfferSeenKey)}}
	key := keyInUse(p)
	if slices.Contains(accepted, APIKey) && key.value != "" && !key.isFromRepository() {
		edits.Config = append(edits.Config, key.answer("approved"), undo(key.answer("rejected")))
	}
	if slices.Contains(accepted, Imports) {
		edits.Config = append(edits.Config, approveImports(p.Keys)...)
	}
	// Claude would move a list in the workspace's own entry into the checkout, even during a check.
	if slices.Contains(accepted, MCP) {
		edits.Settings = approveServers(serverNames(p))
	}
	if slices.Contains(accepted, Bypass) {
		edits.Settings = append(edits.Settings, setTrue(claudecode.BypassAcceptedKey))
	}
	return edits
}

// WithdrawImports returns the edits to the config that take back the approval of imports.
func WithdrawImports(keys []string) []trustfile.Edit { return undoAll(approveImports(keys)) }

// WithdrawServers returns the edits to the user's settings that take back the approval of servers.
func WithdrawServers(names []string) []trustfile.Edit { return undoAll(approveServers(names)) }

// ServersApprovedByUser returns those of the project's servers that the user's settings approve by name.
func ServersApprovedByUser(p *project.Project) []string {
	approved := map[string]bool{}
	for _, file := range p.Files {
		if file.Scope != settings.User || file.Broken != nil {
			continue
		}
		for _, item := range file.At(claudecode.ApprovedServersKey).Items() {
			approved[item.Str()] = true
		}
	}
	if len(approved) == 0 {
		return nil
	}
	return slices.DeleteFunc(p.ProjectServerNames(), func(name string) bool { return !approved[name] })
}

func approveImports(keys []string) (edits []trustfile.Edit) {
	for _, key := range keys {
		edits = append(edits, setTrue(trustfile.EntryPath(key, claudecode.ImportsApprovedKey)...))
	}
	return edits
}

func approveServers(names []string) (edits []trustfile.Edit) {
	for _, name := range names {
		edits = append(edits, addItem(name, claudecode.ApprovedServersKey))
	}
	return edits
}

func setTrue(path ...string) trustfile.Edit {
	return trustfile.Edit{Action: trustfile.SetTrue, Path: path}
}

func addItem(item string, path ...string) trustfile.Edit {
	return trustfile.Edit{Action: trustfile.AddItem, Path: path, Item: item}
}

func undo(e trustfile.Edit) trustfile.Edit {
	if e.Action == trustfile.AddItem {
		e.Action = trustfile.RemoveItem
	} else {
		e.Action = trustfile.SetFalse
	}
	return e
}

func undoAll(edits []trustfile.Edit) (undone []trustfile.Edit) {
	for _, e := range edits {
		undone = append(undone, undo(e))
	}
	return undone
}

// Name names the value that an edit changes. It shows a server's name, and nothing of an API key.
func Name(e trustfile.Edit) string {
	if e.Path[0] == claudecode.ApprovedServersKey {
		return e.String() + "[" + jsontree.Quote(e.Item) + "]"
	}
	return e.String()
}

const bypassStartsServers = "In bypass mode this consent also starts the project's MCP servers, without asking."

// Note says what else an edit allows, or returns "".
func Note(e trustfile.Edit) string {
	if e.Path[0] == claudecode.BypassAcceptedKey {
		return bypassStartsServers
	}
	return ""
}
