// Package probe starts the real Claude Code and reports which permission rules it loaded.
//
// [Claude.Probe] needs no credentials, makes no request and runs no command from the repository.
package probe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// DefaultTimeout bounds one start of claude unless [Claude.Timeout] is set.
const DefaultTimeout = time.Minute

// Claude is an installed Claude Code and the environment that it starts in.
type Claude struct {
	Path    string
	Env     []string // the job's whole environment; nothing is inherited
	Timeout time.Duration
	// TempDirs are tried in order for private scratch space. The default is /tmp.
	TempDirs []string
}

// Error means that claude gave no usable answer.
type Error struct {
	Problem string
	// LastLines is the end of claude's output. It can hold repository text: escape it before printing.
	LastLines []string
	// Killed is true if claude was ended from outside, and so may have left its config lock behind.
	Killed bool
}

func (e *Error) Error() string { return e.Problem }

// Find returns the absolute path of claude. A name with a slash is taken as a path. Any other, or
// "claude" for none, is looked for in the absolute entries of pathList and then where installers put it.
func Find(name, pathList, home string) (string, error) {
	if strings.Contains(name, "/") {
		if !isExecutable(name) {
			return "", &Error{Problem: fmt.Sprintf("%s is not an executable file; give --claude the path of Claude Code", name)}
		}
		return filepath.Abs(name)
	}
	if name == "" {
		name = "claude"
	}
	dirs := filepath.SplitList(pathList)
	for _, dir := range []string{".local/bin", ".claude/local", ".npm-global/bin"} {
		dirs = append(dirs, filepath.Join(home, dir))
	}
	if path := LookPath(name, strings.Join(append(dirs, systemDirs...), ":")); path != "" {
		return path, nil
	}
	return "", &Error{Problem: name + " is not on PATH or in ~/.local/bin; install Claude Code, or give its path with --claude"}
}

// LookPath returns the program's path in the first absolute entry of pathList that has it, or "".
// A relative entry would let the repository supply the program.
func LookPath(name, pathList string) string {
	for _, dir := range absolute(filepath.SplitList(pathList)) {
		path := filepath.Join(dir, name)
		if isExecutable(path) {
			return path
		}
	}
	return ""
}

var systemDirs = []string{"/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin"}

func absolute(dirs []string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// offlineEnv is the job's environment, changed so that claude reaches no server and logs what we read.
func (c Claude) offlineEnv() []string {
	var dirs []string
	for _, variable := range c.Env {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			dirs = filepath.SplitList(list)
		}
	}
	// A relative entry would let the repository supply the git that claude runs.
	// Claude's own directory is where an npm install has its node, which cron's PATH lacks.
	dirs = append(absolute(dirs), "/usr/bin", "/bin", filepath.Dir(c.Path))
	return append(slices.Clone(c.Env),
		"PATH="+strings.Join(dirs, ":"),
		"ANTHROPIC_BASE_URL=http://127.0.0.1:1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_CERT_STORE=bundled",
		"CLAUDE_CODE_DEBUG_LOG_LEVEL=debug",
		"FORCE_COLOR=0",
	)
}

// inPrivateDir gives work a directory that nobody else can read, and removes it afterwards.
func inPrivateDir[T any](c Claude, work func(private string) (T, error)) (result T, err error) {
	var failures []error
	for _, parent := range append(absolute(slices.Clone(c.TempDirs)), "/tmp") {
		private, err := os.MkdirTemp(parent, "claude-preflight-")
		if err == nil {
			defer os.RemoveAll(private)
			return work(private)
		}
		failures = append(failures, errors.Unwrap(err))
	}
	return result, &Error{Problem: fmt.Sprintf("no place for claude's log (%v); set TMPDIR to a writable directory", failures[0])}
}
