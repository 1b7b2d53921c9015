package main

import (
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"claude-preflight/preflight"
)

// optionsOf returns what the library would be asked.
func optionsOf(t *testing.T, args []string, env environment) (got preflight.Options) {
	t.Helper()
	a := &app{Streams: Streams{Out: io.Discard, Err: io.Discard}, env: env}
	a.library = func(options preflight.Options) preflight.Report {
		got = options
		return preflight.Report{OK: true}
	}
	if err := a.dispatch(args); err != nil {
		t.Fatal(args, err)
	}
	return got
}

func TestEachFlagAndItsVariableReachTheLibrary(t *testing.T) {
	type options = preflight.Options
	for _, c := range []struct {
		commands, flag, value string
		want                  options
	}{
		{"run check test show", "claude", "/c", options{Claude: "/c"}},
		{"run check test", "tests", "t", options{Tests: "t"}},
		{"run check test", "expect", "allow Bash(a, b)", options{Expect: []string{"allow Bash(a, b)"}}},
		{"run check test", "run-hooks", "true", options{RunHooks: true}},
		{"test", "init", "true", options{Init: true}},
		{"run check", "live", "true", options{Live: true}},
		{"run check trust", "interactive", "true", options{Interactive: true}},
		{"run check trust", "accept", "mcp,api-key", options{Accept: []string{"mcp", "api-key"}}},
		{"debrief", "session", "s", options{Session: "s"}},
		{"debrief", "since", "24h", options{Since: 24 * time.Hour}},
		{"debrief", "max-denials", "3", options{MaxDenials: 3}},
		{"run check test debrief trust audit show", "strict", "true", options{Strict: true}},
		{"run check test debrief trust audit show", "ignore", "a:b, c", options{Ignore: []string{"a:b, c"}}},
		{"run check test debrief trust audit show", "ignore-file", "i", options{IgnoreFile: "i"}},
		{"run check test trust audit show lock", "lock", "l", options{Lock: "l"}},
		{"run check test trust", "allow-fork", "true", options{AllowFork: true}},
		{"run trust", "allow-broad-trust", "true", options{AllowBroadTrust: true}},
		{"run trust untrust audit lock", "dry-run", "true", options{DryRun: true}},
		{"untrust", "stale", "true", options{Stale: true}},
		{"audit", "fix", "true", options{Fix: true}},
		{"audit", "recursive", "true", options{Recursive: true}},
		{"lock", "all-scopes", "true", options{AllScopes: true}},
	} {
		variable := envPrefix + strings.ToUpper(strings.ReplaceAll(c.flag, "-", "_"))
		for command := range strings.FieldsSeq(c.commands) {
			c.want.Command = preflight.Command(command)
			c.want.Dirs = []string{"dir"}
			for _, got := range []options{
				optionsOf(t, []string{command, "dir", "--" + c.flag + "=" + c.value}, nil),
				optionsOf(t, []string{command, "dir"}, environment{variable + "=" + c.value}),
			} {
				if diff := cmp.Diff(c.want, got, cmpopts.IgnoreFields(got, "Env", "Timeout")); diff != "" {
					t.Errorf("%s --%s (-want +got):\n%s", command, c.flag, diff)
				}
			}
		}
	}
}

func TestARepeatableVariableTakesAValueOnEachLine(t *testing.T) {
	got := optionsOf(t, []string{"test"}, environment{envPrefix + "EXPECT=allow Read(a)\r\n\n  deny Read(b)\n"})
	if want := []string{"allow Read(a)", "deny Read(b)"}; !slices.Equal(got.Expect, want) {
		t.Errorf("got %q", got.Expect)
	}
}

func TestTheCommandAndTheTokenAreHandedOverApart(t *testing.T) {
	got := optionsOf(t, []string{"dir", "--", "make", "--strict"}, environment{"HOME=/h", tokenVariable + "=secret"})
	if !slices.Equal(got.JobCommand, []string{"make", "--strict"}) || got.Strict {
		t.Errorf("CMD is %q", got.JobCommand)
	}
	if got.GitHubToken != "secret" || !slices.Equal(got.Env, []string{"HOME=/h"}) {
		t.Errorf("the token is %q, and the environment %q", got.GitHubToken, got.Env)
	}
}

func TestTheReferenceHasEveryFlag(t *testing.T) {
	s := newSandbox(t)
	reference, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(s.run(0, "completion", "zsh").stdout, -1) {
		if !regexp.MustCompile("`" + flag + "[` ]").Match(reference) {
			t.Errorf("%s is missing", flag)
		}
	}
}

func TestTheReferenceHasEveryJSONField(t *testing.T) {
	reference, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(reflect.Type)
	check = func(kind reflect.Type) {
		for kind.Kind() == reflect.Slice || kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct {
			return
		}
		for _, field := range reflect.VisibleFields(kind) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" || name == "-" {
				continue
			}
			if !strings.Contains(string(reference), "`"+name+"`") {
				t.Errorf("%s of %s is missing", name, kind)
			}
			check(field.Type)
		}
	}
	check(reflect.TypeFor[preflight.Report]())
}
