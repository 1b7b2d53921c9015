package probe

import (
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

func TestTheLastScreenIsWhatATerminalShows(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[1mUse\x1b[5Gthis\x1b[1Ckey\x1b[0m\r\nNo":         "Use this key\nNo",
		"old\r\nlines\x1b[2J\x1b[Hnew":                         "new",
		"one\r\nenter to confirm\x1b[2K\x1b[1A\x1b[Gtwo\x1b[K": "two",
		"\x1b]0;title\a\x1b7\x1b(Ba\x1b[3;3Hb":                 "a\n  b",
		"gone" + strings.Repeat("\r\n", screenRows) + "kept":   "kept",
		strings.Repeat("x", screenColumns+1):                   strings.Repeat("x", screenColumns) + "\nx",
	} {
		if diff := cmp.Diff(want, strings.Join(screenLines(output), "\n")); diff != "" {
			t.Errorf("%q: %s", output, diff)
		}
	}
}

func TestNoPieceOfTheKeyStaysOnTheScreen(t *testing.T) {
	got := withoutKey([]string{"KEY: sk-ant-...456789abcdef is used"}, "sk-ant-0123456789abcdef")
	if got[0] != "KEY: … is used" {
		t.Fatal(got)
	}
}

func FuzzScreen(f *testing.F) {
	f.Add("a\x1b[99999999999999999999C\x1b[2J\x1b[;H\xff\u009b\x1b")
	f.Fuzz(func(t *testing.T, output string) {
		lines := screenLines(output)
		if len(lines) > screenRows || strings.ContainsFunc(strings.Join(lines, ""), unicode.IsControl) {
			t.Fatalf("%q", lines)
		}
	})
}
