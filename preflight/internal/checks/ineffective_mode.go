package checks

import (
	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

const (
	modeKey    = "permissions.defaultMode"
	autoMode   = "auto"
	bypassMode = "bypassPermissions"
)

var ineffectiveMode = Check{
	ID:  "ineffective-mode",
	Doc: "A default mode is one that a repository's settings cannot set",
	Run: func(p *Pass) {
		for _, account := range p.loaded() {
			if node := account.At(modeKey); p.ignoresMode(account.File) {
				why := "A repository cannot switch this mode on."
				if node.Text == bypassMode {
					why = "Since Claude Code " + string(claudecode.RepositoryBypassIgnored) + ", a repository cannot switch this mode on."
				}
				p.report(node, finding.Finding{
					Severity: finding.Warning, Location: account.Locate(node.Span), Subject: node.Text, Message: "claude ignores this mode here",
					Fix: why + " Pass --permission-mode " + node.Text + ", or set it in the user's settings.",
				})
			}
		}
	},
}

func (p *Pass) ignoresMode(file *settings.File) bool {
	mode := file.At(modeKey).Str()
	return file.Scope.InRepository() && (mode == autoMode || mode == bypassMode && !p.Version.Lacks(claudecode.RepositoryBypassIgnored))
}

// mode returns the mode that the job starts in, and the setting that chooses it unless a flag does.
func (p *Pass) mode() (string, *settings.File, *jsontree.Node) {
	if p.Flags.PermissionMode != "" {
		return p.Flags.PermissionMode, nil, nil
	}
	file, node := p.Strongest(modeKey, func(f *settings.File) bool { return p.Loads(f) && !p.ignoresMode(f) })
	return node.Str(), file, node
}
