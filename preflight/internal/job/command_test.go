package job

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"claude-preflight/preflight/internal/shell"
	"claude-preflight/probe"
)

func TestUnwrapFindsClaude(t *testing.T) {
	for _, line := range []string{
		"claude",
		"/usr/bin/timeout --signal=KILL -k5 --foreground 10m claude",
		"timeout -s INT -- 600 claude",
		"nice -10 nice --adjustment 3 ionice -c3 nohup claude",
		"setsid -fw stdbuf -o L -e0 claude",
		"tini -sg -p SIGKILL -- dumb-init --single-child -r 15:2 -- claude",
		"tini -s claude --",
		"env - A=b claude",
		"npx -y @anthropic-ai/claude-code@2.1.358",
		"npx --package=@anthropic-ai/claude-code claude",
	} {
		c := Unwrap(strings.Fields(line+" -p go"), nil, "")
		if !c.IsClaude || !slices.Equal(c.Args, []string{"-p", "go"}) {
			t.Errorf("%s: got %+v", line, c)
		}
	}
}

func TestUnwrapDoesNotGuess(t *testing.T) {
	for _, argv := range [][]string{
		{"make", "claude"}, {"timeout", "claude"}, {"timeout", "--new", "5", "claude"}, {"./timeout", "5", "claude"},
		{"env", "-S", "claude -p"}, {"env", "A=b"}, {"nice", "-n"}, {"npx", "claude-flow"}, {"npx", "-p", "other", "claude"},
		{"sh", "claude"}, {"bash", "-lc", "claude"}, {"sh", "-c", "cd x && claude"}, {"sh", "-c", "claude | tee log"},
		{"sh", "-c", "claude -p $(cat flags)"}, {"sh", "-c", "claude '"}, {"sh", "-c", "A=b"}, {"sh", "-c", ""},
		{"sh", "-c", "claude " + strings.Repeat("$(", 50_000)}, {"bash", "-c", "claude {1..99999999}"},
		append(slices.Repeat([]string{"nice"}, 10_000), "claude"),
	} {
		if c := Unwrap(argv, nil, ""); c.IsClaude {
			t.Errorf("%.60q was taken for claude", argv)
		}
	}
}

func TestUnwrapSeesWhereTheOutputGoes(t *testing.T) {
	for script, want := range map[string]bool{
		`claude >"$HOME/log" 2>&1`: true, "claude 1>>log": true, "claude >/dev/null": true, "nohup claude": true,
		"claude 2>log <in": false, "claude >&2": false, "claude >/dev/tty": false,
	} {
		if c := Unwrap([]string{"sh", "-c", script}, nil, ""); !c.IsClaude || c.IsRedirected != want {
			t.Errorf("%s: got %+v", script, c)
		}
	}
}

// The real wrappers are the oracle: a stand-in for claude prints what it was given.
func TestUnwrapAgreesWithTheRealWrappers(t *testing.T) {
	standIn := filepath.Join(t.TempDir(), "stand in")
	if err := os.WriteFile(standIn, []byte("#!/bin/sh\nprintf '%s|' \"$A\" \"$B\" \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	text := rapid.StringMatching(`[a-c $'"\\*=;(-]{0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		argv := append([]string{"claude"}, rapid.SliceOfN(text, 0, 3).Draw(t, "args")...)
		for range rapid.IntRange(1, 4).Draw(t, "depth") {
			var quoted []string
			for _, word := range argv {
				quoted = append(quoted, shell.Quote(word))
			}
			script := strings.Join(quoted, " ")
			argv = rapid.SampledFrom([][]string{
				slices.Concat([]string{"nice", "-n", "1"}, argv),
				slices.Concat([]string{"env", "-u", "B", "A=" + text.Draw(t, "value")}, argv),
				slices.Concat([]string{"env", "-i", "PATH=/usr/bin:/bin"}, argv),
				{"sh", "-c", "exec " + script + ` "$A" "${B:-none}"`},
				{"sh", "-ec", `A=1 B="$A$1" ` + script + ` "$@"`, "sh", text.Draw(t, "param")},
			}).Draw(t, "wrapper")
		}
		env := []string{"PATH=/usr/bin:/bin", "A=a", "B=b"}
		c := Unwrap(argv, env, "")

		started := c.With(standIn)
		if !c.IsClaude || slices.Equal(started, argv) {
			t.Fatalf("%q: got %+v", argv, c)
		}
		cmd := exec.Command(started[0], started[1:]...)
		cmd.Env = env
		out, err := cmd.Output()
		want := strings.Join(append([]string{probe.Getenv(c.Env, "A"), probe.Getenv(c.Env, "B")}, c.Args...), "|") + "|"
		if diff := cmp.Diff(want, string(out)); diff != "" || err != nil {
			t.Fatalf("%q: %v\n%s", started, err, diff)
		}
	})
}

func FuzzUnwrap(f *testing.F) {
	f.Add("timeout\x005\x00sh\x00-c\x00A=${B:-c} exec claude -p \"$@\"\x00sh\x00go")
	f.Add("env\x00-iu\x00A\x00-C\x00x\x00npx\x00claude")
	f.Fuzz(func(t *testing.T, line string) {
		c := Unwrap(strings.Split(line, "\x00"), []string{"HOME=/h"}, "")
		if c.IsClaude && !Unwrap(c.With("/bin/claude"), []string{"HOME=/h"}, "").IsClaude {
			t.Fatalf("%q no longer starts claude once its path is filled in", line)
		}
	})
}
