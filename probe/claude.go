// Package probe starts the real Claude Code and reports which permission rules it loaded.
//
// [Claude.Probe] needs no credentials, makes no request and runs no command from the repository.
package probe

import (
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
	// OfflinePath, if set, replaces Env's PATH in every start but a live one. See [PathWithout].
	OfflinePath string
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
	return "", &Error{
		Problem: name + " is not on PATH or in ~/.local/bin; install Claude Code, or give its path with --claude",
	}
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

// PathWithout changes pathList so that a checkout cannot put a program of its own in the place of the machine's.
// Its directories come last, as a launcher of claude's may need them. One that holds a git is left out.
func PathWithout(checkout, pathList string) string {
	var outside, inside []string
	for _, dir := range absolute(filepath.SplitList(pathList)) {
		physical, _ := filepath.EvalSymlinks(dir) // A directory that is not there holds no program.
		switch {
		case !isWithin(checkout, physical) && !isWithin(checkout, dir):
			outside = append(outside, dir)
		case !isExecutable(filepath.Join(dir, "git")):
			inside = append(inside, dir)
		}
	}
	return strings.Join(slices.Concat(outside, []string{"/usr/bin", "/bin"}, inside), ":")
}

func isWithin(dir, path string) bool { return strings.HasPrefix(path+"/", dir+"/") }

var systemDirs = []string{"/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin"}

func absolute(dirs []string) []string {
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
