package claudecode

import (
	"cmp"
	"path/filepath"
	"runtime"
)

// The npm packages that hold a claude.
const (
	Package    = "@anthropic-ai/claude-code"
	SDKPackage = "@anthropic-ai/claude-agent-sdk"
)

// WorktreesDir is where claude makes its worktrees, in the main checkout.
const WorktreesDir = ".claude/worktrees"

// ReadInWorktree are the files and folders that claude reads again once it has moved to a worktree.
var ReadInWorktree = []string{
	".mcp.json", ".claude/settings.json", ".claude/agents", ".claude/commands", ".claude/skills",
}

// ManagedDir holds the managed settings.
func ManagedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// LogDir has a folder for each directory that claude has started in. XDGCache is the value of XDG_CACHE_HOME.
func LogDir(home, xdgCache string) string {
	cache := cmp.Or(xdgCache, filepath.Join(home, ".cache"))
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(home, "Library/Caches")
	}
	return filepath.Join(cache, "claude-cli-nodejs")
}

// ServerLogPrefix starts the name of an MCP server's folder in each of those.
const ServerLogPrefix = "mcp-logs-"
