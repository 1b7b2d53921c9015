package probe

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// With this variable, any start of claude leaves stub files in the checkout and the home.
const scrubVariable = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"

func withoutScrub(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		return strings.HasPrefix(variable, scrubVariable+"=")
	})
}

// Getenv returns a variable's value in a list of NAME=VALUE, or "". The last one counts, as it does for a child.
func Getenv(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// offlineVariables keep claude from any server, and make it log what we read.
func (c Claude) offlineVariables() []string {
	// A relative entry would let the repository supply the git that claude runs.
	dirs := absolute(filepath.SplitList(cmp.Or(c.OfflinePath, Getenv(c.Env, "PATH"))))
	// Claude's own directory is where an npm install has its node, which cron's PATH lacks.
	dirs = append(dirs, "/usr/bin", "/bin", filepath.Dir(c.Path))
	return []string{
		"PATH=" + strings.Join(dirs, ":"),
		"ANTHROPIC_BASE_URL=http://127.0.0.1:1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_CERT_STORE=bundled",
		"CLAUDE_CODE_DEBUG_LOG_LEVEL=debug",
		"FORCE_COLOR=0",
	}
}

// offlineEnv is the job's environment with the offline variables.
func (c Claude) offlineEnv() []string {
	return slices.Concat(withoutScrub(c.Env), c.offlineVariables())
}

// pinnedEnv is the env for a --settings file. Claude applies the env of the user's settings and config over
// its environment, and this over both. A masked variable gets back the value that the job gave it.
func (c Claude) pinnedEnv(masked []string) map[string]string {
	env := map[string]string{}
	for _, name := range masked {
		env[name] = Getenv(c.Env, name)
	}
	for _, variable := range c.offlineVariables() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	env[scrubVariable] = ""
	return env
}

// inPrivateDir gives work a directory that nobody else can read, and removes it afterwards.
func inPrivateDir[T any](c Claude, work func(private string) (T, error)) (T, error) {
	var failures []error
	for _, parent := range append(absolute(slices.Clone(c.TempDirs)), "/tmp") {
		private, err := makePrivateDir(parent)
		if err == nil {
			defer os.RemoveAll(private)
			return work(private)
		}
		failures = append(failures, errors.Unwrap(err))
	}
	var nothing T
	problem := fmt.Sprintf("no place for claude's log (%v); set TMPDIR to a writable directory with room", failures[0])
	return nothing, &Error{Problem: problem}
}

// A log takes a fraction of this, and then grows with the rules.
const neededRoom = 64 << 10

// makePrivateDir tries the room by writing, since a quota does not show in the free space.
func makePrivateDir(parent string) (string, error) {
	private, err := os.MkdirTemp(parent, "claude-preflight-")
	if err != nil {
		return "", err
	}
	trial := filepath.Join(private, "room")
	if err := os.WriteFile(trial, make([]byte, neededRoom), 0o600); err != nil {
		_ = os.RemoveAll(private)
		return "", err
	}
	return private, os.Remove(trial)
}
