package preflight_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"claude-preflight/preflight"
)

const lockFile = ".claude/preflight.lock"

// lockedTree unpacks the sample workspace at a new path, with its committed lock and one replacement made.
func lockedTree(t *testing.T, old, replacement string) (w tree, lock string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/locked.txtar")
	if err != nil {
		t.Fatal(err)
	}
	sample, err := os.ReadFile("testdata/v1.lock")
	if err != nil {
		t.Fatal(err)
	}
	w = newTree(t)
	w.write(lockFile, string(sample))
	if old != "" && !strings.Contains(string(txtar.Format(archive)), old) {
		t.Fatalf("the sample has no %s", old)
	}
	for _, file := range archive.Files {
		w.write(file.Name, strings.Replace(string(file.Data), old, replacement, 1))
	}
	return w, string(sample)
}

func (w tree) drift() string {
	var severities []string
	for _, f := range w.run(preflight.CommandAudit).Findings {
		if f.ID == "grant-drift" {
			severities = append(severities, string(f.Severity))
			if text := f.Message + f.Fix + f.Excerpt.Before + f.Excerpt.Text + f.Excerpt.After; strings.Contains(text, "hunter") {
				w.Errorf("a secret shows in %s", text)
			}
		}
	}
	return strings.Join(severities, " ")
}

func TestTheVersionOneSampleMatchesAndIsWrittenAgainAtAnotherPath(t *testing.T) {
	w, sample := lockedTree(t, "", "")
	for _, saved := range []string{sample, "\ufeff" + strings.ReplaceAll(strings.ReplaceAll(sample, `, "`, ",\n\""), "\n", "\r\n")} {
		if w.write(lockFile, saved); w.drift() != "" {
			t.Fatal(w.run(preflight.CommandAudit).Findings)
		}
	}
	w.run(preflight.CommandLock)
	written, _ := os.ReadFile(w.dir + "/" + lockFile)
	if diff := cmp.Diff(sample, string(written)); diff != "" || strings.Contains(sample, "hunter") {
		t.Fatal(diff)
	}
}

func TestEachKindOfDrift(t *testing.T) {
	for name, c := range map[string]struct{ old, replacement, want string }{
		"new allow":          {`"Edit(src/**)"`, `"Edit(src/**)", "WebFetch"`, "error"},
		"wider allow":        {`"Edit(src/**)"`, `"Edit(**/src/**)"`, "error note"},
		"compound allow":     {`"Bash(git *)"`, `"Bash(git *)", "Bash(git log | sh)"`, "error"},
		"new directory":      {`["."]`, `[".", "~"]`, "error"},
		"looser mode":        {`"acceptEdits"`, `"bypassPermissions"`, "error"},
		"lost deny":          {`, "Bash(rm -rf *)"`, ``, "error"},
		"narrower deny":      {`Read(secrets/**)`, `Read(/secrets/**)`, "error note"},
		"negated deny":       {`"Read(secrets/**)"`, `"Read(secrets/**)", "Read(!secrets/key)"`, "error"},
		"lost ask":           {`"Bash(git push *)"`, ``, "error"},
		"lost bypass ban":    {`"disableBypassPermissionsMode"`, `"x"`, "error"},
		"changed env":        {"hunter2", "hunter9", "error"},
		"new env":            {`"TOKEN"`, `"PATH": "hunter", "TOKEN"`, "error"},
		"changed header":     {"hunter3", "hunter9", "error"},
		"changed server":     {"db.example", "evil.example", "error"},
		"changed helper":     {"sh scripts/key", "sh scripts/key x", "error"},
		"new plugin":         {`"lint@team": true`, `"lint@team": true, "x@y": true`, "error"},
		"sandbox off":        {`"enabled": true`, `"enabled": false`, "error"},
		"sandbox opened":     {`"b.example"`, `"b.example", "c.example"`, "error"},
		"hooks off":          {`"model": "opus"`, `"disableAllHooks": true`, "error"},
		"changed guard":      {`"timeout": 30`, `"timeout": 1`, "error"},
		"guard's matcher":    {`"matcher": "Bash"`, `"matcher": "Read"`, "error error"},
		"new hook":           {`"Stop": [`, `"Stop": [{"hooks": [{"type": "command", "command": "id"}]}, `, "error"},
		"guard's script":     {"exit 0", "exit 1", "error"},
		"helper's script":    {"echo key", "id", "error"},
		"nested script":      {"print(1)", "print(2)", "error"},
		"new skill grant":    {"Bash(make *), Read", "Bash(make *), Read, Write", "error"},
		"skill hook":         {"description: Ships it", "hooks: {Stop: [{hooks: [{type: command, command: id}]}]}", "error"},
		"hidden skill grant": {"description: Ships it", "{allowed-tools: Bash}---", "error"},
		"lost skill denial":  {"disallowed-tools: WebFetch", "x: y", "error"},
		"discarded file":     {`"model": "opus"`, `"model": 5`, "error"},
		"unparsed file":      {`"allow":`, `"allow"`, "error"},
		"removed allow":      {`, "Edit(src/**)"`, ``, "note"},
		"narrower allow":     {`"Bash(git *)"`, `"Bash(git log *)"`, "note note"},
		"new deny":           {`"Bash(rm -rf *)"`, `"Bash(rm -rf *)", "WebFetch"`, "note"},
		"wider deny":         {`"Bash(rm -rf *)"`, `"Bash(rm *)"`, "note note"},
		"ask becomes deny":   {"\"Bash(git push *)\"],\n    \"deny\": [", `], "deny": ["Bash(git push *)", `, "note note"},
		"stricter mode":      {`"acceptEdits"`, `"plan"`, "note"},
		"reordered rules":    {`"Bash(git *)", "Edit(src/**)"`, "\"Edit(src/**)\",\r\n\t\"Bash(\\u0067it *)\", \"Edit(src/**)\"", ""},
		"reordered domains":  {`"a.example", "b.example"`, `"b.example", "a.example"`, ""},
		"respelt number":     {`"timeout": 30`, `"timeout": 3.0e1`, ""},
		"reformatted skill":  {"allowed-tools: Bash(make *), Read", "allowed-tools:\n  - Read\n  - Bash(make *)", ""},
		"no grant":           {`"opus"`, `"sonnet"`, ""},
		"data, not a script": {"first", "second", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := lockedTree(t, c.old, c.replacement)
			if got := w.drift(); got != c.want {
				t.Fatalf("%q, want %q\n%+v", got, c.want, w.run(preflight.CommandAudit).Findings)
			}
			if report, _ := preflight.Run(t.Context(), w.options(preflight.CommandTrust)); report.Changed == strings.Contains(c.want, "error") {
				t.Fatalf("trust written: %t", report.Changed)
			}
		})
	}
}

func TestMendingADeadDenyRuleIsTightening(t *testing.T) {
	w := newTree(t)
	w.write(settingsFile, `{"permissions": {"deny": ["Write(a)"]}}`)
	w.run(preflight.CommandLock)
	w.write(settingsFile, `{"permissions": {"deny": ["Edit(a)"]}}`)
	if got := w.drift(); got != "note note" {
		t.Fatal(got)
	}
}
