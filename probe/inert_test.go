package probe

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAScratchCopyKeepsItsShapeAndNothingThatRuns(t *testing.T) {
	settings := "\ufeff" + `{"\u0065nv": {"PATH": "marker", "N": 5}, "apiKeyHelper": "marker",
		"nextMonthsHelper": "marker", "statusLine": {"command": "marker"}, "model": "opus", "awsAuthRefresh": "",
		"env": {"command": "marker"},
		"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "marker"}, {"command": 5}]}]}}`
	want := `{"env":{"PREFLIGHT_INERT_PATH":"","PREFLIGHT_INERT_N":5},"apiKeyHelper":"true","nextMonthsHelper":"true",` +
		`"statusLine":{"command":"true"},"model":"opus","awsAuthRefresh":"","env":{"PREFLIGHT_INERT_command":""},` +
		`"hooks":{"Stop":[{"hooks":[{"type":"command","command":"true"},{"command":5}]}]}}` + "\n"
	private := t.TempDir()
	if _, _, err := (Claude{}).scratchProject(private, []byte(settings)); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(private + scratchSettings)
	if string(got) != want {
		t.Fatal(string(got), err)
	}
	if _, _, err := (Claude{}).scratchProject(private, []byte("\xff\xfe{\x00}\x00")); err == nil {
		t.Fatal("a file that we cannot read was passed on")
	}
}

func FuzzMakeInert(f *testing.F) {
	f.Add(`{"a": [1, {"env": {}}]}`)
	f.Fuzz(func(t *testing.T, value string) {
		_, _ = makeInert([]byte(value))
		if !jsontext.Value(value).IsValid() || strings.Contains(value, "marker") || strings.Contains(value, `\`) {
			return
		}
		inert, err := makeInert([]byte(`{"a": ` + value + `, "env": {"b": ` + value +
			`, "c": "marker"}, "command": "marker"}`))
		if err != nil || strings.Contains(string(inert), "marker") {
			t.Fatal(string(inert), err)
		}
	})
}
