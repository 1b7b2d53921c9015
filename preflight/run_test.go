package preflight_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"claude-preflight/preflight"
)

const settingsFile = ".claude/settings.json"

// tree is a workspace with a scratch home and no managed settings. No command run in it starts claude.
type tree struct {
	testing.TB
	dir, home string
}

func newTree(t testing.TB) tree { return tree{t, t.TempDir(), t.TempDir()} }

func (w tree) write(name, content string) {
	w.Helper()
	path := filepath.Join(w.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		w.Fatal(err)
	}
}

func (w tree) options(command preflight.Command) preflight.Options {
	return preflight.Options{Command: command, Dirs: []string{w.dir}, Env: []string{"HOME=" + w.home},
		ManagedDir: w.home + "/managed"}
}

func (w tree) run(command preflight.Command) *preflight.Workspace {
	w.Helper()
	report, _ := preflight.Run(w.Context(), w.options(command))
	if report.Error != "" {
		w.Fatal(report.Error)
	}
	return report.Workspaces[0]
}

func TestWithoutHOMETheAccountsHomeIsUsed(t *testing.T) {
	w := newTree(t)
	options := w.options(preflight.CommandTrust)
	options.Env, options.AccountHome = []string{"HOME="}, func() (string, error) { return w.home, nil }
	if report, err := preflight.Run(t.Context(), options); err != nil ||
		report.Workspaces[0].Config != w.home+"/.claude.json" {
		t.Fatal(report, err)
	}

	options.AccountHome = func() (string, error) { return "", errors.New("no entry") }
	if report, _ := preflight.Run(t.Context(), options); report.ExitCode != preflight.ExitConfig {
		t.Fatal(report)
	}
	options.Env = []string{"CLAUDE_CONFIG_DIR=" + w.home}
	if _, err := preflight.Run(t.Context(), options); err != nil {
		t.Fatal(err)
	}
}

func TestAPanicIsCouldNotVerify(t *testing.T) {
	options := newTree(t).options(preflight.CommandAudit)
	options.Env, options.AccountHome = nil, func() (string, error) { panic("bug") }
	_, err := preflight.Run(t.Context(), options)
	if failure, ok := errors.AsType[*preflight.Error](err); !ok || failure.Code != preflight.ExitUnverified {
		t.Fatal(err)
	}
}

func TestWhatIsNotCertainIsNoError(t *testing.T) {
	for settings, want := range map[string]string{
		`{"permissions": {"deny": ["FromNextMonth(x)"], "newKey": 1}, "a": 1, "hooks": {"New": []}}`: "note note note",

		`{"permissions": {"deny": ["Read(/tmp/**)", "// secrets", "Read(C:\\Users\\a)"]}}`: "warning warning warning",

		`{"permissions": {"deny": ["Bash(command:*)", "Agent(model:opus)", "mcp__*", "*", "Read({{a}})"]}}`: "",
		`{"permissions": {"deny": ["Bash(rm *)"]}, "deny": ["Bash(rm -r *)"]}`:                              "warning",
		`{"permissions": {"allow": ["Edit(src/**)", "Bash(gitk)"], "deny": ["Edit", "Bash(git *)"]}}`:       "",
		`{"//": "a", "//": "b", "model": "x", "model": "x"}`:                                                "",
		`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "~/guard"}]}]}}`:               "",
		`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./a", "async": true}]}]}}`:    "warning",
	} {
		w := newTree(t)
		w.write(settingsFile, settings)
		var got []string
		findings := w.run(preflight.CommandAudit).Findings
		for _, f := range findings {
			got = append(got, string(f.Severity))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n%+v", settings, findings)
		}
	}
}

func TestProse(t *testing.T) {
	w := newTree(t)
	w.write(settingsFile, `{"permissions": {"deny": ["Bash(git push *)", "Read(.env)"]}}`)
	w.write("CLAUDE.md", strings.Join([]string{
		"- **Never** run `rm -rf`.", "  - Do not edit `vendor/`", "NEVER use `npm install`, ever.",
		"Never run `git push --force`.", "Never edit `.env`.", "Don't use `any`.", "Never run `make` without asking.",
		"It does not read `a.txt`.", "```", "Never run `ls`", "```",
	}, "\r\n"))
	var got []string
	for _, f := range w.run(preflight.CommandAudit).Findings {
		got = append(got, fmt.Sprint(f.Line, strings.Split(f.Fix, `"`)[1]))
	}
	if want := "1Bash(rm -rf *) 2Edit(vendor/**) 3Bash(npm install *)"; strings.Join(got, " ") != want {
		t.Fatal(got)
	}
}

// FuzzAudit puts any text where settings, a skill and instructions go, and as a rule and a hook.
func FuzzAudit(f *testing.F) {
	for _, seed := range []string{
		`{"permissions":{"deny":["Write(a)",5]},"env":{"A":1},"hooks":{"PreToolUse":[{"matcher":"bash","hooks":[{}]}]}}`,
		"---\nallowed-tools: [a\nhooks: {a: b}\n---\n", "never run `a b`", "Read(/{a,b}/$HOME)", "Bash(a * | b:*)",
		`bash -c "$HOME/x" && cd a`,
	} {
		f.Add(seed)
	}
	w := newTree(f)
	f.Fuzz(func(t *testing.T, text string) {
		w.TB = t
		quoted := fmt.Sprintf("%q", text)
		w.write(settingsFile, text)
		w.write(".claude/commands/a.md", text)
		w.write("CLAUDE.md", text)
		w.write(".claude/settings.local.json", `{"permissions": {"deny": [`+quoted+`], "allow": [`+quoted+`]},
			"hooks": {"PreToolUse": [{"matcher": `+quoted+`, "hooks": [{"type": "command", "command": `+quoted+`}]}]}}`)
		for _, command := range []preflight.Command{preflight.CommandAudit, preflight.CommandLock} {
			options := w.options(command)
			options.DryRun, options.Fix = true, command == preflight.CommandAudit
			if report, _ := preflight.Run(t.Context(), options); strings.Contains(report.Error, "internal error") {
				t.Fatal(report.Error)
			}
		}
	})
}
