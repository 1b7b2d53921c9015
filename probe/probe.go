package probe

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Permissions is the part of a settings file that is safe to hand to a probe.
type Permissions struct {
	Allow       []string `json:"allow,omitempty"`
	Ask         []string `json:"ask,omitempty"`
	Deny        []string `json:"deny,omitempty"`
	Directories []string `json:"additionalDirectories,omitempty"`
	DefaultMode string   `json:"defaultMode,omitempty"`
}

// Request says how the job starts claude.
type Request struct {
	Dir   string
	Flags Flags
	// Settings stands in for Flags.Settings, which is never passed on: its env would apply inside the probe.
	Settings Permissions
	// Masked names the variables that the user's settings or config must not set inside the probe.
	// Name them all if those files could be a repository's: they reach the git that claude runs.
	Masked []string
}

// Result is what claude said during a complete probe.
type Result struct {
	// Ignored has the stderr lines that start with "Ignoring".
	Ignored []string
	// Warnings has its other start-up messages.
	Warnings []string
	Log      Log
}

// hugePages spares claude thousands of page faults as it starts. The job's own value of the variable wins.
const hugePages = "MIMALLOC_ALLOW_THP=1"

// ErrLogNotUnderstood is for a log in which the planted rule was not found.
var ErrLogNotUnderstood = &Error{
	Problem: "claude's log does not list a rule that the probe planted, so nothing is proven; either a policy from " +
		"outside this machine's files allows managed rules only, or this Claude Code needs a newer claude-preflight",
}

// Probe starts claude so that it loads its permissions and then stops at a usage error.
// It returns an [*Error] unless claude got past its permission warnings, as shown by its
// complaint about a made-up tool, ended exactly as expected, and logged a rule that the probe planted.
// With [ErrLogNotUnderstood] the result is filled in too, since a managed rules-only policy drops that rule.
func (c Claude) Probe(ctx context.Context, request Request) (Result, error) {
	return inPrivateDir(c, func(private string) (Result, error) {
		return c.probe(ctx, private, c.offlineEnv(), request)
	})
}

func (c Claude) probe(ctx context.Context, private string, env []string, request Request) (Result, error) {
	toolCanary, ruleCanary := newCanary(), NewCanaryRule()
	settingsPath := filepath.Join(private, SettingsName)
	if err := c.writeFlagSettings(settingsPath, request, ruleCanary); err != nil {
		return Result{}, err
	}

	args := []string{
		"-p", "--bare", "--input-format", "stream-json", "--disallowedTools", toolCanary,
		"--debug-file", filepath.Join(private, logName), "--settings", settingsPath,
	}
	env = slices.Concat([]string{hugePages}, env, []string{listConfigVariables})
	out, err := c.run(ctx, private, request.Dir, env, append(args, request.Flags.args()...)...)
	if err != nil {
		return Result{}, err
	}

	result, missing := parseStderr(out.stderr, toolCanary)
	if out.status.ExitCode() != 1 || missing != "" {
		ending := strings.TrimSpace(fmt.Sprintf("claude ended with %s %s", out.status, missing))
		return Result{}, out.failure(ending +
			", so nothing is proven; check that it starts by hand, and update claude-preflight if Claude Code is new")
	}
	result.Log = parseLog(out.log, ruleCanary)
	result.Log.readMode(out.log)
	if !result.Log.Understood {
		return result, ErrLogNotUnderstood
	}
	return result, nil
}

func (c Claude) writeFlagSettings(path string, request Request, canary string) error {
	settings := struct {
		Permissions Permissions       `json:"permissions"`
		Env         map[string]string `json:"env"`
	}{request.Settings, c.pinnedEnv(request.Masked)}
	settings.Permissions.Deny = append(slices.Clone(request.Settings.Deny), canary)
	settings.Permissions.Allow = append(slices.Clone(request.Settings.Allow), modeCanaryRule)
	encoded, err := json.Marshal(settings, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o600)
}

// SettingsName is what claude's messages call the file that carries [Request.Settings].
const SettingsName = "preflight-flag-settings.json"

// newCanary returns a tool name that neither claude nor the repository can know.
func newCanary() string { return "Preflight" + rand.Text() }

// NewCanaryRule returns a deny rule that is valid, draws no warning and cannot be guessed.
func NewCanaryRule() string { return "Read(//" + strings.ToLower(newCanary()[:21]) + ")" }
