package probe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
)

func logLine(source Source, list string) string {
	return "2027-01-02T00:00:00.000Z [DEBUG] Applying permission update: Adding 2 deny rule(s) to destination '" +
		string(source) + "': " + list + "\n"
}

func TestOneItemBrokenByRedactionLosesNoOther(t *testing.T) {
	log := parseLog(logLine(Project, `["Bash(echo \"token=[REDACTED]")","Read(a)"]`)+logLine(Flag, `["canary"]`), "canary")
	want := []string{`Bash(echo \"token=[REDACTED]")`, "Read(a)"}
	if diff := cmp.Diff(want, log.Loaded[Group{Project, "deny"}]); diff != "" || !log.Understood {
		t.Fatal(diff, log.Understood)
	}
}

func FuzzLog(f *testing.F) {
	f.Add("Bash(a)", `Bash(echo ",")`)
	f.Add("\n"+logLine(Flag, `["canary"]`), `\`)
	f.Fuzz(func(t *testing.T, a, b string) {
		parseLog(logLine(Project, a), "canary")
		parseDoctor(a, b)
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			return
		}
		list, _ := json.Marshal([]string{a, b})
		log := parseLog(logLine(Project, string(list)), "canary")
		if diff := cmp.Diff(map[Group][]string{{Project, "deny"}: {a, b}}, log.Loaded); diff != "" || log.Understood {
			t.Fatal(diff, log.Understood)
		}
	})
}

func FuzzStderr(f *testing.F) {
	f.Add(usageError + "\n")
	f.Add(`Ignoring 1 x: this workspace has not been trusted. projects["/a"].hasTrustDialogAccepted: true in /b.` +
		"\nPermission x\ny")
	f.Fuzz(func(t *testing.T, stderr string) {
		canary := newCanary()
		if _, missing := parseStderr(stderr, canary); missing == "" {
			t.Fatal("complete without the canary")
		}
		result, missing := parseStderr(stderr+"\nPermission deny rule \""+canary+"\" matches no known tool.\n"+usageError,
			canary)
		if want := strings.Count("\n"+stderr, "\nIgnoring"); missing != "" || len(result.Ignored) != want {
			t.Fatalf("%q, %d Ignoring lines, want %d", missing, len(result.Ignored), want)
		}
		for _, line := range result.Ignored {
			ParseDistrust(line)
		}
	})
}

func TestOnlyPermissionFlagsArePassedOn(t *testing.T) {
	flags, err := ParseFlags([]string{
		"-p", "go", "--append-system-prompt", "--add-dir", "--allowed-tools", "Read", "Bash(a b)", "--mcp-config", "m.json",
		"--add-dir=../a", "prompt", "--settings", "ci.json", "--dangerously-skip-permissions", "--permission-mode", "plan",
		"--", "--add-dir=b",
	})
	want := []string{"--allowedTools=Read", "--allowedTools=Bash(a b)", "--add-dir=../a",
		"--permission-mode=bypassPermissions"}
	if err != nil || !slices.Equal(flags.args(), want) || flags.Settings != "ci.json" {
		t.Fatal(err, flags)
	}
}

func TestFindSkipsRelativePathEntries(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	for _, dir := range []string{".", "bin", ".local/bin"} {
		if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(filepath.Join(dir, "some-claude"), nil, 0o755) != nil {
			t.Fatal("cannot set up", dir)
		}
	}
	for pathList, want := range map[string]string{".::bin": "/.local/bin", ".:" + home + "/bin": "/bin"} {
		if got, err := Find("some-claude", pathList, home); got != home+want+"/some-claude" {
			t.Errorf("PATH=%s: %s, %v", pathList, got, err)
		}
	}
}
