package trustfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Env is the part of claude's environment that decides where its config is.
type Env struct {
	Home        string // HOME, or else the account's home
	ConfigDir   string // CLAUDE_CONFIG_DIR
	CustomOAuth bool   // CLAUDE_CODE_CUSTOM_OAUTH_URL is set
}

// Config is the place of Claude Code's config file, which need not exist yet.
type Config struct {
	Path string
	// UserDir holds the user's settings.json and the config's backups.
	UserDir string
}

// Locate returns the config of a claude that starts in dir.
func Locate(env Env, dir string) Config {
	parent := resolveAgainst(dir, env.Home)
	userDir := filepath.Join(parent, ".claude")
	if env.ConfigDir != "" {
		parent = resolveAgainst(dir, env.ConfigDir)
		userDir = parent
	}
	path := filepath.Join(parent, ".claude.json")
	if legacy := filepath.Join(userDir, ".config.json"); exists(legacy) {
		path = legacy
	} else if env.CustomOAuth {
		path = filepath.Join(parent, ".claude-custom-oauth.json")
	}
	return Config{Path: path, UserDir: userDir}
}

// Change tells what [Config.Set] did.
type Change struct {
	// Keys are the keys whose trust changed.
	Keys []string
	// InPlace is true if the file could not be replaced, so that the write was not atomic.
	InPlace bool
}

// Pending returns those of keys whose trust is not yet as wanted. It takes no lock and writes nothing.
func (c Config) Pending(ctx context.Context, keys []string, trusted bool) ([]string, error) {
	doc, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	return c.pending(doc, keys, trusted)
}

// Stale returns the trusted keys whose directories no longer exist.
func (c Config) Stale(ctx context.Context) ([]string, error) {
	doc, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	var stale []string
	for key, entry := range doc.entries {
		if !entry.trusted() || !filepath.IsAbs(KeyDir(key)) {
			continue
		}
		if _, err := os.Stat(KeyDir(key)); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			stale = append(stale, key)
		}
	}
	slices.Sort(stale)
	return stale, nil
}

// Set grants or clears the trust of all keys in one write. If there is nothing to change, it takes
// no lock and writes nothing. An error is an [*Error], or the context's.
func (c Config) Set(ctx context.Context, keys []string, trusted bool) (Change, error) {
	doc, err := c.load(ctx)
	if err != nil {
		return Change{}, err
	}
	if pending, err := c.pending(doc, keys, trusted); len(pending) == 0 {
		return Change{}, err
	}

	unlock, err := c.lock(ctx)
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	if !c.holds(doc.data) {
		if doc, err = c.load(ctx); err != nil {
			return Change{}, err
		}
	}
	pending, err := c.pending(doc, keys, trusted)
	if len(pending) == 0 {
		return Change{}, err
	}
	inPlace, err := c.write(doc.data, doc.edit(pending, trusted))
	if err != nil {
		return Change{}, c.unwritable(err)
	}
	return Change{Keys: pending, InPlace: inPlace}, nil
}

func (c Config) pending(doc *document, keys []string, trusted bool) ([]string, error) {
	var pending []string
	seen := make(map[string]bool, len(keys))
	for _, key := range keys {
		entry := doc.entries[key]
		if !entry.canHoldMembers() {
			return nil, c.corrupt(doc.data, entry.start, "this workspace's entry is not an object")
		}
		if entry.trusted() != trusted && !seen[key] {
			pending = append(pending, key)
		}
		seen[key] = true
	}
	return pending, nil
}
