package rig

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// Machine is a scratch home with a repository beside it and an environment built from nothing.
type Machine struct {
	T      testing.TB
	Root   string // holds everything below
	Home   string
	Config string // ~/.claude.json
	Tmp    string
	Dir    string // where commands start; at first the repository Root/app
	Claude string // first on PATH
	Env    []string
	Wrap   []string // put before every command, to enter a namespace
}

// Environment is all that a process in a scratch root may see. Its API address is a dead one.
func Environment(root string) []string {
	return []string{
		"HOME=" + root + "/home", "TMPDIR=" + root + "/tmp", "PATH=" + root + "/bin:/usr/bin:/bin",
		"ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL=http://127.0.0.1:1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "GIT_CONFIG_NOSYSTEM=1",
	}
}

// NewMachine makes a machine on which "claude" is the given executable.
func NewMachine(t testing.TB, claude string) *Machine {
	t.Helper()
	// Not t.TempDir: that is closed to other users, and holds the test's name.
	made, err := os.MkdirTemp("", "rig")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(made) })
	root, err := filepath.EvalSymlinks(made)
	Must(t, err)
	m := &Machine{
		T: t, Root: root, Home: root + "/home", Config: root + "/home/.claude.json", Tmp: root + "/tmp",
		Dir: root + "/app", Claude: root + "/bin/claude", Env: Environment(root),
	}
	for _, dir := range []string{m.Home, m.Tmp, m.Dir, root + "/bin"} {
		Must(t, os.Mkdir(dir, 0o755))
	}
	Must(t, os.Chmod(root, 0o755))
	Must(t, os.Symlink(claude, m.Claude))
	m.Sh(`git init -q -b main && printf '[user]\nname=test\nemail=test@example.invalid\n' >~/.gitconfig`)
	return m
}

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Path resolves name against Dir, or "~/name" against Home.
func (m *Machine) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(m.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.Dir, name)
}

// Write makes a file and its parents. A file that starts with "#!" is executable.
func (m *Machine) Write(name, content string) {
	m.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(m.T, os.MkdirAll(filepath.Dir(m.Path(name)), 0o755))
	Must(m.T, os.WriteFile(m.Path(name), []byte(content), mode))
}

// Read returns a file's content.
func (m *Machine) Read(name string) string {
	m.T.Helper()
	content, err := os.ReadFile(m.Path(name))
	Must(m.T, err)
	return string(content)
}

// Exists reports whether there is anything at name.
func (m *Machine) Exists(name string) bool {
	_, err := os.Lstat(m.Path(name))
	return err == nil
}

// Outcome is how a command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Command prepares a command in the machine's directory and environment.
func (m *Machine) Command(argv ...string) *exec.Cmd {
	argv = slices.Concat(m.Wrap, argv)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = m.Dir, slices.Clone(m.Env)
	return cmd
}

// Run runs a command to its end.
func (m *Machine) Run(argv ...string) Outcome {
	m.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := m.Command(argv...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Must(m.T, err)
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Sh runs a set-up script that has to succeed, and returns its output.
func (m *Machine) Sh(script string) string {
	m.T.Helper()
	out := m.Run("/bin/sh", "-ec", script)
	if out.Code != 0 {
		m.T.Fatalf("%s\nexit %d: %s%s", script, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Permits has a real session attempt the call, and reports whether claude let it through.
func (m *Machine) Permits(call Call, prompt string, args ...string) bool {
	m.T.Helper()
	model := NewModel(call)
	defer model.Close()
	session := *m
	session.Env = append(slices.Clone(m.Env), "ANTHROPIC_BASE_URL="+model.URL)
	out := session.Run(append([]string{m.Claude, "-p", prompt, "--output-format", "json"}, args...)...)
	var summary struct {
		Denials []struct{} `json:"permission_denials"`
	}
	if json.Unmarshal([]byte(out.Stdout), &summary) != nil || model.Result() == nil {
		m.T.Fatalf("claude never answered the call %v: %+v", call, out)
	}
	m.T.Logf("%v: %.200s", call, model.Result().Content)
	// A permitted fetch fails too, since nothing listens.
	return len(summary.Denials) == 0 && (!model.Result().IsError || call.Tool == "WebFetch")
}
