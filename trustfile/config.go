package trustfile

import (
	"context"
	"path/filepath"
)

// Env is the part of claude's environment that decides where its config is.
type Env struct {
	// Home is HOME, or the account's home where that is unset.
	Home string
	// ConfigDir is CLAUDE_CONFIG_DIR. If it is set, Home does not matter.
	ConfigDir string
	// CustomOAuth is true if CLAUDE_CODE_CUSTOM_OAUTH_URL is set, which gives the config another name.
	CustomOAuth bool
}

// Config is the place of Claude Code's config file, which need not exist yet.
// The error of any of its methods is an [*Error], or the cause of the context's end.
type Config struct {
	// Path is the file.
	Path string
	// UserDir holds the user's settings.json and the config's backups.
	UserDir string

	isSettings bool
}

// Locate returns the config of a claude that starts in dir.
// If env has neither Home nor ConfigDir there is none: Path is empty, and every method fails.
func Locate(env Env, dir string) Config {
	if env.Home == "" && env.ConfigDir == "" {
		return Config{}
	}
	parent := resolveAgainst(dir, env.Home)
	userDir := filepath.Join(parent, ".claude")
	if env.ConfigDir != "" {
		parent = resolveAgainst(dir, env.ConfigDir)
		userDir = parent
	}
	path := filepath.Join(parent, ".claude.json")
	legacy := filepath.Join(userDir, ".config.json")
	if exists(legacy) {
		path = legacy
	} else if env.CustomOAuth {
		path = filepath.Join(parent, ".claude-custom-oauth.json")
	}
	return Config{Path: path, UserDir: userDir}
}

// UserSettings returns the user's settings.json, for [Config.Apply] to edit with the same care as the config.
func (c Config) UserSettings() Config {
	if c.UserDir == "" {
		return Config{}
	}
	return Settings(filepath.Join(c.UserDir, "settings.json"))
}

// Settings returns any settings file, for [Config.Apply] to edit. Unlike the config, it keeps its file mode.
func Settings(path string) Config { return Config{Path: path, isSettings: true} }

// Applied tells what [Config.Apply] did.
type Applied struct {
	// Edits are those that changed the file.
	Edits []Edit
	// InPlace is true if the file could not be replaced, so that the write was not atomic.
	InPlace bool
}

// Needed returns those edits that would change the file. It takes no lock and writes nothing.
func (c Config) Needed(ctx context.Context, edits []Edit) ([]Edit, error) {
	_, needed, err := c.plan(ctx, edits)
	return needed, err
}

// Apply makes all edits in one write under Claude Code's lock, and leaves every other byte as it was.
// If there is nothing to change, it takes no lock. Once ctx has ended, it begins no write.
func (c Config) Apply(ctx context.Context, edits []Edit) (Applied, error) {
	doc, needed, err := c.plan(ctx, edits)
	if len(needed) == 0 {
		return Applied{}, err
	}

	unlock, err := c.lock(ctx)
	if err != nil {
		return Applied{}, err
	}
	defer unlock()
	if !c.holds(doc.data) {
		doc, needed, err = c.plan(ctx, edits)
	}
	if len(needed) == 0 {
		return Applied{}, err
	}
	if ctx.Err() != nil {
		return Applied{}, context.Cause(ctx)
	}
	inPlace, err := c.write(doc.data, doc.edit(needed))
	if err != nil {
		return Applied{}, c.unwritable(err)
	}
	return Applied{Edits: needed, InPlace: inPlace}, nil
}

func (c Config) plan(ctx context.Context, edits []Edit) (*document, []Edit, error) {
	doc, err := c.load(ctx, wantedBy(edits))
	if err != nil {
		return nil, nil, err
	}
	needed, err := c.needed(doc, edits)
	return doc, needed, err
}

func (c Config) needed(doc *document, edits []Edit) ([]Edit, error) {
	var needed []Edit
	seen := map[string]bool{}
	for _, e := range edits {
		if len(e.Path) == 0 {
			return nil, c.fault(nil, "an edit of "+c.noun()+" has no path", "Give it the keys that lead to the value.")
		}
		value, flaw := doc.find(e)
		if flaw != nil {
			return nil, c.corrupt(doc.data, flaw)
		}
		name := e.String() + quote(e.Item)
		if e.isNeeded(value) && !seen[name] {
			needed = append(needed, e)
			seen[name] = true
		}
	}
	return needed, nil
}
