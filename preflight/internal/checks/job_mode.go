package checks

import (
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

const (
	modeKey     = "permissions.defaultMode"
	defaultMode = "default"
	autoMode    = "auto"
	bypassMode  = "bypassPermissions"
)

// Mode is the permission mode that a job starts in.
type Mode struct {
	// Name is never empty.
	Name string
	// File and Node are the setting that chooses the mode. They are nil if a flag or claude itself does.
	File *settings.File
	Node *jsontree.Node
}

// Mode returns the mode that the job will have.
func (in *Input) Mode() Mode {
	if in.Flags.PermissionMode != "" {
		return Mode{Name: in.Flags.PermissionMode}
	}
	file, node := in.Strongest(modeKey, func(f *settings.File) bool { return in.Loads(f) && !in.ignoresMode(f) })
	if node.Str() == "" {
		return Mode{Name: defaultMode}
	}
	return Mode{Name: node.Str(), File: file, Node: node}
}

func (in *Input) ignoresMode(file *settings.File) bool {
	mode := file.At(modeKey).Str()
	isIgnored := mode == autoMode || mode == bypassMode && !in.Version.Lacks(claudecode.RepositoryBypassIgnored)
	return isIgnored && file.Scope.InRepository()
}
