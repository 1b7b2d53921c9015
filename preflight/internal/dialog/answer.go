// Package dialog knows the dialogs at which a terminal session of claude waits, and the values that answer them.
package dialog

import (
	"context"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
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
func Answers(ctx context.Context, p *project.Project, accepted []string) (edits Edits, err error) {
	if slices.Contains(accepted, MCP) {
		edits, err = approveServers(ctx, p)
	}
	edits.Config = append(edits.Config, setTrue(claudecode.OnboardedKey), setTrue(claudecode.ModeOfferSeenKey))
	key := keyInUse(p)
	if slices.Contains(accepted, APIKey) && key.value != "" && !key.isFromRepository() {
		edits.Config = append(edits.Config, key.answer("approved"), undo(key.answer("rejected")))
	}
	if slices.Contains(accepted, Imports) {
		edits.Config = append(edits.Config, approveImports(p.Keys)...)
	}
	if slices.Contains(accepted, Bypass) {
		edits.Settings = append(edits.Settings, setTrue(claudecode.BypassAcceptedKey))
	}
	return edits, err
}

// WithdrawImports returns the edits to the config that take back the approval of imports.
func WithdrawImports(keys []string) (edits []trustfile.Edit) {
	for _, e := range approveImports(keys) {
		edits = append(edits, undo(e))
	}
	return edits
}

func approveImports(keys []string) (edits []trustfile.Edit) {
	for _, key := range keys {
		edits = append(edits, setTrue(trustfile.EntryPath(key, claudecode.ImportsApprovedKey)...))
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
