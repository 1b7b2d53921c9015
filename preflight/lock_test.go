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

// lockedTree unpacks the sample workspace at a new path, with a sample lock and one replacement made.
func lockedTree(t testing.TB, format, old, replacement string) (w tree, lock string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/locked.txtar")
	if err != nil {
		t.Fatal(err)
	}
	sample, err := os.ReadFile("testdata/" + format + ".lock")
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
			text := f.Message + f.Fix + f.Excerpt.Before + f.Excerpt.Text + f.Excerpt.After
			if strings.Contains(text, "hunter") {
				w.Errorf("a secret shows in %s", text)
			}
		}
	}
	return strings.Join(severities, " ")
}

func TestTheSampleLocksMatchAndAreWrittenAgainAtAnotherPath(t *testing.T) {
	_, newest := lockedTree(t, "v2", "", "")
	for _, format := range []string{"v1", "v2"} {
		w, sample := lockedTree(t, format, "", "")
		reformatted := "\ufeff" + strings.ReplaceAll(strings.ReplaceAll(sample, `, "`, ",\n\""), "\n", "\r\n")
		for _, saved := range []string{sample, reformatted} {
			w.write(lockFile, saved)
			if w.drift() != "" {
				t.Fatal(w.run(preflight.CommandAudit).Findings)
			}
		}
		w.run(preflight.CommandLock)
		written, _ := os.ReadFile(w.dir + "/" + lockFile)
		if diff := cmp.Diff(newest, string(written)); diff != "" || strings.Contains(newest, "hunter") {
			t.Fatal(diff)
		}
	}
}

// TestEachKindOfDrift gives the severities under a lock of format 2, and after a slash those under format 1.
func TestEachKindOfDrift(t *testing.T) {
	for name, c := range map[string]struct{ old, replacement, want string }{
		"new allow":          {`"Edit(src/**)"`, `"Edit(src/**)", "WebFetch"`, "error"},
		"wider allow":        {`"Edit(src/**)"`, `"Edit(**/src/**)"`, "error note"},
		"compound allow":     {`"Bash(git *)"`, `"Bash(git *)", "Bash(git log | sh)"`, "error"},
		"new directory":      {`["."]`, `[".", "~"]`, "error"},
		"looser mode":        {`"acceptEdits"`, `"bypassPermissions"`, "error"},
		"no mode":            {`"defaultMode": "acceptEdits",`, ``, "error"},
		"lost deny":          {`, "Bash(rm -rf *)"`, ``, "error"},
		"narrower deny":      {`Read(secrets/**)`, `Read(/secrets/**)`, "error note"},
		"negated deny":       {`"Read(secrets/**)"`, `"Read(secrets/**)", "Read(!secrets/key)"`, "error error"},
		"lost ask":           {`"Bash(git push *)"`, ``, "error"},
		"lost bypass ban":    {`"disableBypassPermissionsMode"`, `"x"`, "error error/error"},
		"changed env":        {"hunter2", "hunter9", "error"},
		"new env":            {`"TOKEN"`, `"PATH": "hunter", "TOKEN"`, "error"},
		"changed header":     {"hunter3", "hunter9", "error"},
		"changed server":     {"db.example", "evil.example", "error"},
		"changed helper":     {"sh scripts/key", "sh scripts/key x", "error"},
		"new plugin":         {`"lint@team": true`, `"lint@team": true, "x@y": true`, "error"},
		"sandbox off":        {`"enabled": true`, `"enabled": false`, "error"},
		"sandbox opened":     {`"b.example"`, `"b.example", "c.example"`, "error"},
		"hooks off":          {`"model": "opus"`, `"disableAllHooks": true`, "error error/error"},
		"changed guard":      {`"timeout": 30`, `"timeout": 1`, "error"},
		"guard's matcher":    {`"matcher": "Bash"`, `"matcher": "Read"`, "error error"},
		"new hook":           {`"Stop": [`, `"Stop": [{"hooks": [{"type": "command", "command": "id"}]}, `, "error"},
		"guard's script":     {"exit 0", "exit 1", "error"},
		"helper's script":    {"echo key", "id", "error"},
		"nested script":      {"print(1)", "print(2)", "error"},
		"new skill grant":    {"Bash(make *), Read", "Bash(make *), Read, Write", "error"},
		"skill hook":         {"description: Ships it", "hooks: {Stop: [{hooks: [{type: command, command: id}]}]}", "error"},
		"hidden skill grant": {"description: Ships it", "{allowed-tools: Bash}---", "error"},
		"lost skill denial":  {"disallowed-tools: WebFetch", "x: y", "error error/error"},
		"discarded file":     {`"model": "opus"`, `"model": 5`, "error error/error"},
		"unparsed file":      {`"allow":`, `"allow"`, "error"},
		"removed allow":      {`, "Edit(src/**)"`, ``, "note"},
		"narrower allow":     {`"Bash(git *)"`, `"Bash(git log *)"`, "note note"},
		"new deny":           {`"Bash(rm -rf *)"`, `"Bash(rm -rf *)", "WebFetch"`, "note"},
		"wider deny":         {`"Bash(rm -rf *)"`, `"Bash(rm *)"`, "note note"},
		"ask becomes deny":   {"\"Bash(git push *)\"],\n    \"deny\": [", `], "deny": ["Bash(git push *)", `, "note note"},
		"stricter mode":      {`"acceptEdits"`, `"plan"`, "note"},
		"reordered rules":    {`"Bash(git *)", `, `"Edit(src/**)",` + "\r\n\t" + `"Bash(\u0067it *)", `, ""},
		"reordered domains":  {`"a.example", "b.example"`, `"b.example", "a.example"`, ""},
		"respelt number":     {`"timeout": 30`, `"timeout": 3.0e1`, ""},
		"a skill's body":     {"Body.", "Another.", ""},
		"a description":      {"Ships it", "Use when: asked", ""},
		"display":            {`"env"`, `"$schema": "a", "spinnerTipsEnabled": false, "env"`, ""},
		"bad display":        {`"env"`, `"spinnerTipsEnabled": 5, "env"`, "error/"},
		"unknown key":        {`"env"`, `"future": "hunter", "env"`, "error/"},
		"empty value":        {`"env"`, `"outputStyle": [], "env"`, "error/"},
		"odd hook":           {`"Stop": [`, `"Stop": [{"matcher": 5, "hooks": []}, `, "error/"},
		"new fence":          {`"env"`, `"disableAutoMode": "disable", "env"`, "note"},
		"bad fence":          {`"env"`, `"disableAutoMode": true, "env"`, "error"},
		"fewer domains":      {`"a.example", `, ``, "note"},
		"no server":          {`"mcpServers"`, `"$schema"`, "note"},
		"lost hook":          {`"Stop"`, `"Notification"`, "error error"},
		"exact command":      {`"Bash(git *)"`, `"Bash(git *)", "Bash(git $X)"`, "error"},
		"exact and plain":    {`"Bash(git *)"`, `"Bash(git *)", "Bash(git log -n 1)"`, "note"},
		"reformatted skill":  {"allowed-tools: Bash(make *), Read", "allowed-tools:\n  - Read\n  - Bash(make *)", ""},
		"any setting":        {`"opus"`, `"sonnet"`, "error/"},
		"a script's data":    {"first", "second", "error/"},
	} {
		wants := strings.Split(c.want, "/")
		for format, want := range map[string]string{"v2": wants[0], "v1": wants[len(wants)-1]} {
			t.Run(name+"/"+format, func(t *testing.T) {
				w, _ := lockedTree(t, format, c.old, c.replacement)
				if got := w.drift(); got != want {
					t.Fatalf("%q, want %q\n%+v", got, want, w.run(preflight.CommandAudit).Findings)
				}
				report, _ := preflight.Run(t.Context(), w.options(preflight.CommandTrust))
				if report.Changed == strings.Contains(want, "error") {
					t.Fatalf("trust written: %t", report.Changed)
				}
			})
		}
	}
}

func TestRepairingDeadRulesKeepsTheLock(t *testing.T) {
	w := newTree(t)
	w.write(settingsFile, `{"permissions": {"deny": ["Write(a)", "Read(*.{pem,key})", "bash(rm *)", "Read($HOME/.ssh/**)",
		"WebFetch(example.com)", "Bash(command=*rm*)", "Read(/etc/passwd)"]}}`)
	w.run(preflight.CommandLock)
	options := w.options(preflight.CommandAudit)
	options.Fix = true
	report, _ := preflight.Run(t.Context(), options)
	if got := w.drift(); report.Workspaces[0].Fixes[0].Rules < 5 || strings.Contains(got, "error") {
		t.Fatal(got, report.Workspaces[0])
	}
}
