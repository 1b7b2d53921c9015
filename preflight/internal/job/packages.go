package job

import (
	"cmp"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/source"
)

// Installed is a claude that a package manager put in place. It is the zero value if there is none.
type Installed struct {
	Path string
	// Version is what the package says, so that nothing has to be started. It can be empty.
	Version string
	// Folder holds all that the package manager installed there.
	Folder string
}

// NpxClaude returns the claude that npx will take without a download:
// the project's own, or else the one in its cache if the command names that very release.
func (j Job) NpxClaude() Installed {
	wanted := strings.TrimPrefix(j.Command.Package[len(claudecode.Package):], "@")
	for dir := range upFrom(j.Dir) {
		local := claudeIn(dir)
		if local.Path != "" && (wanted == "" || wanted == local.Version) {
			return local
		}
	}
	cache := cmp.Or(j.Getenv("npm_config_cache"), j.Getenv("NPM_CONFIG_CACHE"), filepath.Join(j.Home, ".npm"))
	for _, dir := range matches(cache, "_npx/*") {
		cached := claudeIn(dir)
		if cached.Path != "" && wanted != "" && wanted == cached.Version {
			return cached
		}
	}
	return Installed{}
}

func claudeIn(dir string) Installed {
	modules := filepath.Join(dir, "node_modules")
	for _, path := range matches(modules, ".bin/claude") {
		return Installed{path, readManifest(filepath.Join(modules, claudecode.Package)).Version, modules}
	}
	return Installed{}
}

// SDKClaude returns the claude that the Agent SDK starts, if the workspace has the SDK for Node or for Python.
func (j Job) SDKClaude() Installed {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for dir := range upFrom(j.Dir) {
		modules := filepath.Join(dir, "node_modules")
		// With pnpm the SDK is a link, and the platform's package lies beside its target.
		sdk := source.Physical(filepath.Join(modules, claudecode.SDKPackage))
		for _, path := range matches(filepath.Dir(sdk), "claude-agent-sdk-"+platform+"*/claude") {
			return Installed{path, readManifest(sdk).ClaudeCodeVersion, modules}
		}
		for _, name := range []string{".venv", "venv"} {
			venv := filepath.Join(dir, name)
			for _, path := range matches(venv, "lib/python*/site-packages/claude_agent_sdk/_bundled/claude") {
				return Installed{path, pythonSDKVersion(filepath.Dir(filepath.Dir(path))), venv}
			}
		}
		if dir == j.Root {
			break
		}
	}
	return Installed{}
}

type manifest struct {
	Version           string `json:"version"`
	ClaudeCodeVersion string `json:"claudeCodeVersion"`
}

func readManifest(dir string) (m manifest) {
	if file := source.Read(dir, filepath.Join(dir, "package.json")); file != nil {
		_ = json.Unmarshal([]byte(file.Text), &m) // The version then stays unknown.
	}
	return m
}

func pythonSDKVersion(dir string) string {
	file := source.Read(dir, filepath.Join(dir, "_cli_version.py"))
	if file == nil {
		return ""
	}
	_, rest, _ := strings.Cut(file.Text, `__cli_version__ = "`)
	version, _, _ := strings.Cut(rest, `"`)
	return version
}

// matches is a glob in which the directory's own name is not a pattern.
func matches(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func upFrom(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}
