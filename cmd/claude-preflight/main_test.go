package main

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"claude-preflight/preflight"
)

const (
	cleanSettings = `{"permissions": {"deny": ["Read(.env)"]}}`
	deadAllow     = `{"permissions": {"allow": ["Write(a)"]}}`
	deadDeny      = `{"permissions": {"deny": ["Write(a)"]}}`
)

// sandbox runs the command in this process, with a scratch home. No test here starts claude.
type sandbox struct {
	*testing.T
	root string
	env  environment
}

type outcome struct {
	code           int
	stdout, stderr string
}

func newSandbox(t *testing.T) *sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &sandbox{T: t, root: root, env: environment{"HOME=" + root + "/home", "PATH=" + root + "/bin"}}
	s.write("home/.keep", "")
	return s
}

func (s *sandbox) write(name, text string) string {
	s.Helper()
	path := filepath.Join(s.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
	return path
}

// workspace makes a directory with these settings, and returns its path.
func (s *sandbox) workspace(name, settings string) string {
	s.Helper()
	s.write(name+"/.claude/settings.json", settings)
	return filepath.Join(s.root, name)
}

func (s *sandbox) run(wantCode int, args ...string) outcome {
	s.Helper()
	var stdout, stderr bytes.Buffer
	code := Main(args, s.env, Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr})
	if code != wantCode {
		s.Fatalf("%q: exit %d, want %d\n%s%s", args, code, wantCode, &stdout, &stderr)
	}
	return outcome{code, stdout.String(), stderr.String()}
}

func (s *sandbox) report(wantCode int, args ...string) (report preflight.Report) {
	s.Helper()
	out := s.run(wantCode, append(args, "--format=json")...)
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil {
		s.Fatal(err, out)
	}
	if int(report.ExitCode) != out.code || report.OK != (out.code == 0) {
		s.Fatalf("the report disagrees with exit code %d:\n%s", out.code, out.stdout)
	}
	return report
}

func (s *sandbox) holds(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func TestHelpIsACommand(t *testing.T) {
	s := newSandbox(t)
	overview := s.run(0, "help").stdout
	if overview != s.run(0, "--help").stdout || overview != s.run(0, "-h").stdout {
		t.Error("help, --help and -h differ")
	}
	for _, c := range allCommands() {
		s.holds(overview, "\n  "+c.name+" ")
		s.holds(s.run(0, "help", c.name).stdout, "Usage: claude-preflight "+c.name)
	}
	s.holds(s.run(80, "help", "nonsense").stderr, `no command "nonsense"`)
}

func TestVersionNamesTheCommit(t *testing.T) {
	const pseudo = "v0.0.0-20270104113511-5685d04aa1b2"
	revision := []debug.BuildSetting{{Key: "vcs.revision", Value: "5685d04aa1b2c3d4"}}
	for want, build := range map[string]debug.BuildInfo{
		pseudo:             {Main: debug.Module{Version: pseudo}, Settings: revision},
		"dev-5685d04aa1b2": {Main: debug.Module{Version: "(devel)"}, Settings: revision},
		"dev":              {},
	} {
		if got := versionOf(&build); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	s := newSandbox(t)
	s.holds(s.run(0, "--version").stdout, "claude-preflight "+ourVersion()+"\n")
}

func TestOnlyTheInjectedEnvironmentCounts(t *testing.T) {
	s := newSandbox(t)
	dir := s.workspace("app", deadAllow)
	t.Setenv("CLAUDE_PREFLIGHT_STRICT", "true")
	t.Setenv("GITHUB_ACTIONS", "true")
	if out := s.run(0, "audit", dir); strings.Contains(out.stdout, "::warning") {
		t.Error("the process's own environment chose the format")
	}
	s.env = s.env.with("CLAUDE_PREFLIGHT_STRICT", "true")
	s.run(1, "audit", dir)
	s.run(0, "audit", dir, "--strict=false")
	s.env = s.env.with("CLAUDE_PREFLIGHT_IGNORE_FILE", s.write("waivers", "# why\nunconsulted-path-rule\n"))
	s.run(0, "audit", dir)
}

func TestUsageErrorsComeInTheAskedFormat(t *testing.T) {
	s := newSandbox(t)
	for _, args := range [][]string{
		{"audit", "--bogus"}, {"debrief", "--since=yesterday"}, {"debrief", "--max-denials=few"}, {"audit", "--live"},
		{"trust"}, {"audit", "--lock"}, {"audit", s.root + "/none"},
	} {
		if out := s.run(80, args...); out.stdout != "" || !strings.HasPrefix(out.stderr, "claude-preflight: ") {
			t.Errorf("%q: %+v", args, out)
		}
		if s.report(80, args...).Error == "" {
			t.Errorf("%q: no error in the report", args)
		}
	}
	s.holds(s.run(80, "test", "--", "claude").stderr, "./test")
}

func TestANameThatIsNotUTF8IsNotTakenForAnother(t *testing.T) {
	s := newSandbox(t)
	s.workspace("caf\uFFFD", cleanSettings)
	if err := os.Mkdir(s.root+"/caf\xe9", 0o755); err != nil {
		t.Skip("this file system takes only UTF-8:", err)
	}
	s.holds(s.run(80, "trust", s.root+"/caf\xe9").stderr, `caf\xe9`, "not UTF-8; rename it")
}

func TestAnUnwritableSARIFFileTakesBackThePass(t *testing.T) {
	s := newSandbox(t)
	flag := "--sarif-file=" + s.root + "/none/out.sarif"
	dir := s.workspace("app", deadAllow)
	report := s.report(3, "audit", dir, flag)
	s.holds(report.Error, "--sarif-file", "no such file")
	if report.Workspaces[0].OK {
		t.Error("the workspace is ok")
	}
	s.holds(s.run(3, "audit", dir, flag).stdout, "AUDIT FAILED: "+dir+": cannot write --sarif-file")
	s.holds(s.run(1, "audit", s.workspace("bad", deadDeny), flag).stderr, "cannot write --sarif-file")

	s.env = s.env.with("GITHUB_OUTPUT", s.root+"/outputs")
	s.run(3, "audit", dir, flag, "--format=github")
	outputs, _ := os.ReadFile(s.root + "/outputs")
	s.holds(string(outputs), "\nunverified\n")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

func TestOutputThatFailsIsNeverAPass(t *testing.T) {
	s := newSandbox(t)
	for want, out := range map[string]writerFunc{
		"cannot print the report": func([]byte) (int, error) { return 0, syscall.EPIPE },
		"internal error":          func([]byte) (int, error) { panic("planted") },
	} {
		var stderr bytes.Buffer
		args := []string{"audit", s.workspace("app", cleanSettings)}
		if code := Main(args, s.env, Streams{Out: out, Err: &stderr}); code != 3 {
			t.Errorf("%s: exit %d", want, code)
		}
		s.holds(stderr.String(), want)
	}
}
