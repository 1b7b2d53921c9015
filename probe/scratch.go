package probe

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Some releases never finish `claude doctor`.
const doctorTimeout = 10 * time.Second

// Accepts reports whether claude loads a settings file with this content, which must hold the deny
// rule canary (see [NewCanaryRule]). It starts claude in an untrusted scratch directory with a scratch
// config. Under a managed rules-only policy it returns [ErrLogNotUnderstood].
func (c Claude) Accepts(ctx context.Context, settings []byte, canary string) (bool, error) {
	return inPrivateDir(c, func(private string) (bool, error) {
		dir, env, err := c.scratchProject(private, settings)
		if err != nil {
			return false, err
		}
		result, err := c.probe(ctx, private, env, Request{Dir: dir})
		if err == nil && !result.Log.Understood {
			err = ErrLogNotUnderstood
		}
		return slices.Contains(result.Log.Loaded[Group{Project, "deny"}], canary), err
	})
}

// ErrLogNotUnderstood is for a log in which the planted rule was not found.
var ErrLogNotUnderstood = &Error{Problem: "claude's log does not list a rule that the probe planted, so nothing is proven; " +
	"either a policy from outside this machine's files allows managed rules only, or this Claude Code needs a newer claude-preflight"}

// Complaint is one thing that `claude doctor` finds wrong in a settings file.
type Complaint struct {
	// Path leads to the value, as in "hooks.PreToolUse.0.matcher". It is empty for the whole file.
	Path    string
	Message string
}

// Diagnose asks `claude doctor` about a settings file with this content. The doctor starts other
// programs, so the caller first makes the file's env and helper commands harmless.
func (c Claude) Diagnose(ctx context.Context, settings []byte) ([]Complaint, error) {
	c.Timeout = min(cmp.Or(c.Timeout, doctorTimeout), doctorTimeout)
	return inPrivateDir(c, func(private string) ([]Complaint, error) {
		dir, env, err := c.scratchProject(private, settings)
		if err != nil {
			return nil, err
		}
		out, err := c.run(ctx, private, dir, env, "doctor")
		if err == nil && !out.status.Success() {
			err = out.failure("claude doctor ended with " + out.status.String())
		}
		return parseDoctor(out.stdout, filepath.Base(private)+"/project/.claude/settings.json"), err
	})
}

func parseDoctor(stdout, file string) []Complaint {
	var complaints []Complaint
	for line := range strings.Lines(stdout) {
		if _, rest, ok := strings.Cut(strings.TrimSpace(line), file); ok {
			if path, message, ok := strings.Cut(rest, ": "); ok {
				complaints = append(complaints, Complaint{strings.TrimPrefix(path, " › "), message})
			}
		}
	}
	return complaints
}

func (c Claude) scratchProject(private string, settings []byte) (dir string, env []string, err error) {
	dir = filepath.Join(private, "project")
	// With a .git of its own, it takes no settings from a repository around the temporary directory.
	for _, sub := range []string{"project/.claude", "project/.git", "home"} {
		if err := os.MkdirAll(filepath.Join(private, sub), 0o700); err != nil {
			return "", nil, err
		}
	}
	// HOME stays, since a version manager's shim needs it to find claude.
	env = append(c.offlineEnv(), "CLAUDE_CONFIG_DIR="+filepath.Join(private, "home"), "npm_config_cache="+filepath.Join(private, "home"))
	return dir, env, os.WriteFile(filepath.Join(dir, ".claude", "settings.json"), settings, 0o600)
}
