package probe

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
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
}

// Result is what claude said during a complete probe.
type Result struct {
	// Ignored has the stderr lines that start with "Ignoring".
	Ignored []string
	// Warnings has its other start-up messages.
	Warnings []string
	Log      Log
}

// Probe starts claude so that it loads its permissions and then stops at a usage error.
// It returns an [*Error] unless claude got past its permission warnings, as shown by its
// complaint about a made-up tool, and then ended exactly as expected.
func (c Claude) Probe(ctx context.Context, request Request) (Result, error) {
	return inPrivateDir(c, func(private string) (Result, error) {
		return c.probe(ctx, private, c.offlineEnv(), request)
	})
}

func (c Claude) probe(ctx context.Context, private string, env []string, request Request) (Result, error) {
	canary, logCanary := newCanary(), NewCanaryRule()
	settings := struct {
		Permissions Permissions `json:"permissions"`
	}{request.Settings}
	settings.Permissions.Deny = append(slices.Clone(request.Settings.Deny), logCanary)
	encoded, err := json.Marshal(settings)
	if err != nil {
		return Result{}, err
	}
	settingsPath := filepath.Join(private, SettingsName)
	if err := os.WriteFile(settingsPath, encoded, 0o600); err != nil {
		return Result{}, err
	}

	out, err := c.run(ctx, private, request.Dir, env, append([]string{
		"-p", "--bare", "--input-format", "stream-json", "--disallowedTools", canary,
		"--debug-file", filepath.Join(private, logName), "--settings", settingsPath,
		"--allowedTools=" + modeCanaryRule(canary),
	}, request.Flags.args()...)...)
	if err != nil {
		return Result{}, err
	}
	result, missing := parseStderr(out.stderr, canary)
	if out.status.ExitCode() != 1 || missing != "" {
		return Result{}, out.failure(strings.TrimSuffix(fmt.Sprintf("claude ended with %s %s", out.status, missing), " ") +
			", so nothing is proven; check that it starts by hand, and update claude-preflight if Claude Code is new")
	}
	result.Log = parseLog(out.log, logCanary)
	result.Log.readMode(out.log, canary)
	return result, nil
}

// SettingsName is what claude's messages call the file that carries [Request.Settings].
const SettingsName = "preflight-flag-settings.json"

// newCanary returns a tool name that neither claude nor the repository can know.
func newCanary() string { return "Preflight" + rand.Text() }

// NewCanaryRule returns a deny rule that is valid, draws no warning and cannot be guessed.
func NewCanaryRule() string { return "Read(//" + strings.ToLower(newCanary()[:21]) + ")" }

// Version returns claude's version, such as "2.1.358".
func (c Claude) Version(ctx context.Context) (string, error) {
	return inPrivateDir(c, func(private string) (string, error) {
		out, err := c.run(ctx, private, private, c.offlineEnv(), "--version")
		if err != nil {
			return "", err
		}
		if version := regexp.MustCompile(`^\d+\.\d+\.\d+[\w.+-]*`).FindString(out.stdout); version != "" {
			return version, nil
		}
		return "", out.failure("claude --version printed no version")
	})
}
