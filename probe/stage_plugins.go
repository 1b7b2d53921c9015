package probe

import (
	"cmp"
	"os"
	"path/filepath"
)

const pluginsVariable = "CLAUDE_CODE_PLUGIN_CACHE_DIR"

// mirrorPlugins returns a directory in scratch that has links to the job's plugins.
// Claude makes a plugin's data directory before it runs its hook, and skips the hook if it cannot.
func (c Claude) mirrorPlugins(dir, scratch string) (string, error) {
	userDir := cmp.Or(Getenv(c.Env, "CLAUDE_CONFIG_DIR"), filepath.Join(Getenv(c.Env, "HOME"), ".claude"))
	plugins := cmp.Or(Getenv(c.Env, pluginsVariable), filepath.Join(userDir, "plugins"))
	if !filepath.IsAbs(plugins) {
		plugins = filepath.Join(dir, plugins)
	}
	mirror := filepath.Join(scratch, "plugins")
	if err := os.MkdirAll(filepath.Join(mirror, "data"), 0o700); err != nil {
		return "", err
	}
	for _, sub := range []string{".", "data"} {
		entries, _ := os.ReadDir(filepath.Join(plugins, sub)) // Often there are no plugins.
		for _, entry := range entries {
			name := filepath.Join(sub, entry.Name())
			if name == "data" {
				continue
			}
			if err := os.Symlink(filepath.Join(plugins, name), filepath.Join(mirror, name)); err != nil {
				return "", err
			}
		}
	}
	return mirror, nil
}
