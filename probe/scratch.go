package probe

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// Accepts reports whether claude loads a settings file with this content, which must be JSON and hold the deny
// rule canary (see [NewCanaryRule]). It starts claude on a harmless copy, in an untrusted scratch directory with
// a scratch config. Under a managed rules-only policy it returns [ErrLogNotUnderstood].
func (c Claude) Accepts(ctx context.Context, settings []byte, canary string) (bool, error) {
	return inPrivateDir(c, func(private string) (bool, error) {
		dir, env, err := c.scratchProject(private, settings)
		if err != nil {
			return false, err
		}
		result, err := c.probe(ctx, private, env, Request{Dir: dir})
		return slices.Contains(result.Log.Loaded[Group{Project, "deny"}], canary), err
	})
}

const scratchSettings = "/project/.claude/settings.json"

// scratchProject makes a project that holds nothing but an inert copy of the settings.
func (c Claude) scratchProject(private string, settings []byte) (dir string, env []string, err error) {
	inert, err := makeInert(settings)
	if err != nil {
		return "", nil, err
	}
	// With a .git of its own, it takes no settings from a repository around the temporary directory.
	for _, sub := range []string{"project/.claude", "project/.git", "home"} {
		if err := os.MkdirAll(filepath.Join(private, sub), 0o700); err != nil {
			return "", nil, err
		}
	}
	// HOME stays, since a version manager's shim needs it to find claude.
	home := filepath.Join(private, "home")
	env = append(c.offlineEnv(), "CLAUDE_CONFIG_DIR="+home, "npm_config_cache="+home)
	return filepath.Join(private, "project"), env, os.WriteFile(private+scratchSettings, inert, 0o600)
}
