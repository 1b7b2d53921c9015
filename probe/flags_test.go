package probe

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseFlagsReadsEachForm(t *testing.T) {
	for line, want := range map[string]Flags{
		"-cp go":                         {Print: true},
		"-pwfix":                         {Print: true, Worktree: new("fix")},
		"--worktree --bare":              {Worktree: new(""), Bare: true},
		"--tools Read Edit --model=x go": {Tools: []string{"Read", "Edit"}, Model: "x"},
		"--tools= --name --restricted":   {Tools: []string{""}},
		"--name --bare":                  {Bare: true},
		"--settings a --settings=b":      {Settings: "b", ReplacedSettings: []string{"a"}},
		"-- --bare":                      {},
		"--dangerously-skip-permissions --permission-mode plan": {PermissionMode: "bypassPermissions", SecondMode: "plan"},
	} {
		got, err := ParseFlags(strings.Fields(line))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func FuzzVerdictArgsReadBackTheSame(f *testing.F) {
	f.Add("-pw x --tools a b --agent=--bare --permission-mode plan")
	f.Fuzz(func(t *testing.T, line string) {
		flags, _ := ParseFlags(strings.Split(line, " "))
		again, err := ParseFlags(flags.VerdictArgs())
		if diff := cmp.Diff(flags.VerdictArgs(), again.VerdictArgs()); diff != "" || err != nil || again.Bare {
			t.Fatalf("%q: %v\n%s", line, err, diff)
		}
	})
}
