package probe

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Terminal is what decides which of the machine's dialogs a terminal session meets.
type Terminal struct {
	// Dir is where claude starts, and Config is the path of its config file.
	Dir, Config string
	// APIKey is the key that the session finds in its environment, if any. It is sent nowhere.
	APIKey string
	// Mode is the value of --permission-mode, and UserMode is the default mode in the user's settings.
	Mode, UserMode string
	// AllowsBypass is --allow-dangerously-skip-permissions.
	AllowsBypass bool
	// BypassAccepted is true if the job's settings accept the warning about bypass mode.
	BypassAccepted bool
	// Masked is as in [Request].
	Masked []string
}

// terminalSettings has no key that could start a program or fetch a plugin.
type terminalSettings struct {
	Permissions     Permissions `json:"permissions"`
	BypassAccepted  bool        `json:"skipDangerousModePermissionPrompt,omitzero"`
	DisableAllHooks bool        `json:"disableAllHooks"`
	// Env wins over the env in the config.
	Env map[string]string `json:"env"`
}

// terminalEnv keeps a session from what it would otherwise do unasked, even with non-essential traffic off.
var terminalEnv = []string{
	"TERM=xterm-256color", "TMUX=", "TMUX_PANE=", "CLAUDE_AX_SCREEN_READER=0",
	"HTTPS_PROXY=http://127.0.0.1:1", "https_proxy=http://127.0.0.1:1", "NO_PROXY=", "no_proxy=",
	"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1", "CLAUDE_CODE_DISABLE_CRON=1",
	"CLAUDE_CODE_AUTO_CONNECT_IDE=false", "CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL=1",
	"CLAUDE_CODE_PLUGIN_SEED_DIR=", "CLAUDE_CODE_PLUGIN_CACHE_DIR=",
	// Some releases run a plain `git status`, which starts the programs that the checkout's git config names.
	"GIT_DIR=/dev/null",
	// A provider would look for its credentials. Bare and safe mode run the repository's commands.
	"CLAUDE_CODE_USE_BEDROCK=", "CLAUDE_CODE_USE_VERTEX=", "CLAUDE_CODE_USE_FOUNDRY=", "CLAUDE_CODE_USE_MANTLE=",
	"CLAUDE_CODE_USE_ANTHROPIC_AWS=", "ANTHROPIC_AUTH_TOKEN=", "CLAUDE_CODE_OAUTH_TOKEN=",
	"CLAUDE_CODE_SIMPLE=", "CLAUDE_CODE_SAFE_MODE=",
}

// terminalCommand gives claude a user directory of its own in private, and returns the command that starts it.
func (c Claude) terminalCommand(private string, t Terminal) (*exec.Cmd, error) {
	userDir := filepath.Join(private, "user")
	pinned := c.pinnedEnv(t.Masked)
	for _, variable := range terminalEnv {
		name, value, _ := strings.Cut(variable, "=")
		pinned[name] = value
	}
	if err := t.fill(userDir, pinned); err != nil {
		return nil, &Error{Problem: fmt.Sprintf("cannot copy claude's config (%v); set TMPDIR to a place with room", err)}
	}

	args := []string{"--setting-sources=user", "--strict-mcp-config", "--debug-file=" + filepath.Join(private, logName)}
	args = append(args, attachIfSet("--permission-mode", t.Mode)...)
	if t.AllowsBypass {
		args = append(args, "--allow-dangerously-skip-permissions")
	}
	cmd := exec.Command(c.Path, args...)
	cmd.Dir = t.Dir
	cmd.Env = slices.Concat(c.offlineEnv(), terminalEnv, []string{
		"PWD=" + t.Dir, "CLAUDE_CONFIG_DIR=" + userDir, "ANTHROPIC_API_KEY=" + t.APIKey,
		"TMPDIR=" + private, "CLAUDE_CODE_TMPDIR=" + private, "XDG_RUNTIME_DIR=" + private,
	})
	return cmd, nil
}

func (t Terminal) fill(userDir string, env map[string]string) error {
	if err := os.Mkdir(userDir, 0o700); err != nil {
		return err
	}
	settings, err := json.Marshal(terminalSettings{
		Permissions: Permissions{DefaultMode: t.UserMode}, BypassAccepted: t.BypassAccepted,
		DisableAllHooks: true, Env: env,
	})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(userDir, "settings.json"), settings, 0o600); err != nil {
		return err
	}

	config, err := os.Open(t.Config)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer config.Close()
	copied, err := os.OpenFile(filepath.Join(userDir, filepath.Base(t.Config)), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, config)
	return errors.Join(err, copied.Close())
}
