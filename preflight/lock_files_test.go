package preflight_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"claude-preflight/preflight"
)

// sh runs a set-up script in the workspace, with a git that has no configuration of this machine.
func (w tree) sh(script string) {
	w.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = w.dir, []string{"PATH=/usr/bin:/bin", "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (w tree) writeHook(command string) {
	w.write(settingsFile, fmt.Sprintf(`{"env": {"DIR": "tools"},
		"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}}`, command))
}

func TestLockRecordsTheFileThatACommandNames(t *testing.T) {
	for command, file := range map[string]string{
		`bash -lc "./h a"`: "h",
		`bash -euo pipefail -c 'sh -c "cd a && ./h"'`: "a/h",
		`D=a; export E="$D/h"; $E x`:                  "a/h",
		`"${DIR:-x}"/h`:                               "tools/h",
		`"$(git rev-parse --show-toplevel)/my\ h"`:    "my h",
		`python3 -m a.h`:                              "a/h.py",
		`python3 -W ignore -m h x`:                    "h.py",
		`python3 -m a`:                                "a/__main__.py",
		`uv run --directory a python -mh`:             "a/h.py",
		`node a/h`:                                    "a/h.js",
		`node -e "require('./h.cjs')"`:                "h.cjs",
		`grep -qf blocklist`:                          "blocklist",
		`lint --config=a/rules.toml`:                  "a/rules.toml",
		`sh <h`:                                       "h",
		`for f in a/*.sh; do "$f"; done`:              "a/h.sh",
		`PATH=bin:$PATH h`:                            "bin/h",
		`(cd a; true); ./h`:                           "h",
		`eval "$(cat h)"`:                             "h",
		`cat h.md | sh`:                               "h.md",
		`eval "$(cat h.md)"`:                          "h.md",
		`python3 -um h`:                               "h.py",
		`PYTHONPATH=src python3 -m h`:                 "src/h.py",
		`pushd a; ./h`:                                "a/h",
		`awk -fh.awk`:                                 "h.awk",
		`find a -exec sh -c './h $1' _ {} +`:          "h",
		`if then ./h`:                                 "h",
		`true`:                                        ".claude/hooks/deep/data",
	} {
		t.Run(command, func(t *testing.T) {
			w := newTree(t)
			w.writeHook(command)
			w.write(file, "1")
			w.run(preflight.CommandLock)
			w.write(file, "2")
			if got := w.drift(); got != "error" {
				t.Fatalf("a change gives %q", got)
			}
			w.sh("rm '" + file + "'")
			if got := w.drift(); got != "error" {
				t.Fatalf("a removal gives %q", got)
			}
		})
	}
}

func TestLockSaysWhereItCannotFindTheCode(t *testing.T) {
	for command, isDoubted := range map[string]bool{
		`"$TOOL" x`: true, `npm run lint`: true, `curl x | sh`: true, `./missing`: true, `python3 -m pytest`: true,
		`node_modules/.bin/x`: true, `bash -c "$X"`: true, `if then`: true,
		`run-parts a`: true, `find a -exec {} \;`: true, `find a -exec sh {} +`: true, `python3 -m "$X"`: true,
		`find a -exec wc {} +`: false, `./h "$X"`: false, `jq .a | /usr/bin/logger`: false, `sh h`: false,
	} {
		w := newTree(t)
		w.writeHook(command)
		w.write("h", "")
		w.write("node_modules/.bin/x", "")
		findings := w.run(preflight.CommandLock).Findings
		if isDoubted != (len(findings) == 1 && findings[0].ID == "unlocked-code") {
			t.Errorf("%s: %+v", command, findings)
		}
	}
}

func TestLockNoticesAndStaysQuiet(t *testing.T) {
	put := func(file, text string) string {
		return "mkdir -p " + filepath.Dir(file) + "; printf -- '" + text + "' >" + file
	}
	skill := func(dir string) string { return put(dir+"/commands/a.md", "---\nallowed-tools: Bash\n---\n") }
	for name, c := range map[string]struct{ change, want string }{
		"source files":           {"echo 2 >src/a.js; echo 2 >src/b.js; echo 2 >NOTES.md; echo 2 >CLAUDE.md", ""},
		"logs":                   {"echo 2 >>out.txt; echo 2 >.claude/hooks/a.log", ""},
		"caches":                 {put(".claude/hooks/__pycache__/a.pyc", ""), ""},
		"a plugin's formatting":  {`echo '{ "hooks" : {} }' >hooks/hooks.json`, ""},
		"a plain skill":          {put(".claude/skills/a/SKILL.md", "---\nname: a\n---\n"), ""},
		"a skill's metadata":     {put(".claude/skills/a/SKILL.md", "---\nmetadata: {version: 2}\n---\n"), ""},
		"two of one name":        {put(".claude/skills/a/SKILL.md", "") + ";" + skill(".claude"), "error error error"},
		"two in two folders":     {put(".claude/commands/b/a.md", "") + ";" + put(".claude/commands/a.md", ""), ""},
		"a package's skill":      {skill("node_modules/a/.claude"), ""},
		"an ignored skill":       {skill("build/.claude"), ""},
		"a worktree":             {put(".claude/worktrees/a/.claude/hooks/a", ""), ""},
		"a committed cache":      {put(".claude/hooks/__pycache__/a.pyc", "") + "; git add -fA", "error"},
		"a committed log":        {"echo 2 >.claude/hooks/a.log; git add -fA", "error"},
		"a committed package":    {skill("node_modules/.claude") + "; git add -fA", "error"},
		"an untracked skill":     {skill("src/.claude"), "error"},
		"a linked nested folder": {skill("x") + "; ln -s ../x src/.claude", "error"},
		"a script's mode":        {"chmod -x .claude/hooks/a", "error"},
		"the plugin's parts":     {`echo '{}' >hooks/hooks.json`, "error"},
		"what a manifest names":  {"echo 2 >extra/a.md", "error"},
		"another plugin":         {put("p/.claude-plugin/plugin.json", ""), "error error"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTree(t)
			w.writeHook("cat NOTES.md; lint src | tee out.txt >>out.txt")
			for _, file := range strings.Fields("src/a.js NOTES.md out.txt .claude/hooks/a extra/a.md") {
				w.write(file, "1")
			}
			w.write(".gitignore", "*.log\nbuild\n")
			w.write(".claude-plugin/plugin.json", `{"name": "p", "commands": ["./extra"], "skills": "./"}`)
			w.write("hooks/hooks.json", `{"hooks":{}}`)
			w.sh("git init -q; git add -A")
			w.run(preflight.CommandLock)
			w.sh(c.change)
			if got := w.drift(); got != c.want {
				t.Fatalf("%q, want %q\n%+v", got, c.want, w.run(preflight.CommandAudit).Findings)
			}
		})
	}
}

func TestLockFailsOnAChangePastThoseListed(t *testing.T) {
	var rules []string
	for i := range 1001 {
		rules = append(rules, fmt.Sprintf(`"Read(%d)"`, i))
	}
	for rest, want := range map[string]int{"": 0, `, "model": "opus"`: 1} {
		w := newTree(t)
		w.write(settingsFile, "{}")
		w.run(preflight.CommandLock)
		w.write(settingsFile, `{"permissions": {"deny": [`+strings.Join(rules, ",")+"]}"+rest+"}")
		if got := w.drift(); strings.Count(got, "error") != want || len(strings.Fields(got)) != 1001 {
			t.Errorf("with %q: %d findings, %d errors", rest, len(strings.Fields(got)), strings.Count(got, "error"))
		}
	}
}

func TestLockDoubtsWhatOnlyLooksTighter(t *testing.T) {
	const guard = `"hooks": {"PreToolUse": [{"hooks": [{"type": "mcp_tool", "server": "a", "tool": "b"}]}]}`
	for before, after := range map[string]string{
		`"sandbox": {"enabled": true, "excludedCommands": ["git *"]}`: `"sandbox": {"enabled": true}`,
		guard: guard + `, "disabledMcpjsonServers": ["a"]`,
	} {
		w := newTree(t)
		w.write(settingsFile, "{"+before+"}")
		w.run(preflight.CommandLock)
		w.write(settingsFile, "{"+after+"}")
		if got := w.drift(); got != "error" {
			t.Errorf("%s: %q", after, got)
		}
	}
}

func TestLockProvesATighterOrder(t *testing.T) {
	for deny, want := range map[string]string{
		`"Read(b)", "Read(*.env)", "Read(!a.env)"`:             "",
		`"Read(*.env)", "Read(b)", "Read(!a.env)", "Read(c)"`:  "note note",
		`"Read(*.env)", "Read(b)"`:                             "note note",
		`"Read(*.env)", "Read(!a.env)", "Read(b)"`:             "error",
		`"Read(*.env)", "Read(b)", "Read(!a.env)", "Read(!b)"`: "error note",
	} {
		w := newTree(t)
		w.write(settingsFile, `{"permissions": {"deny": ["Read(*.env)", "Read(b)", "Read(!a.env)"]}}`)
		w.run(preflight.CommandLock)
		w.write(settingsFile, `{"permissions": {"deny": [`+deny+`]}}`)
		if got := w.drift(); got != want {
			t.Errorf("%s: %q, want %q", deny, got, want)
		}
	}
}

func TestLockOfFormat1FailsOnWhatItCouldNotRecord(t *testing.T) {
	const agent = "---\nname: a\ndescription: b\ntools: Read\nmodel: opus\n---\n"
	for file, c := range map[string]struct{ content, want string }{
		".claude/agents/a.md":                            {agent, ""},
		".claude/hooks/README":                           {"Notes.", ""},
		".claude/hooks/lib.sh":                           {"", "error"},
		".claude/skills/ship/.claude-plugin/plugin.json": {"{}", "error"},
		"pkg/.claude/commands/a.md":                      {"---\nallowed-tools: Bash\n---\n", "error"},
		".claude/settings.local.json":                    {`{"autoMemoryDirectory": "~"}`, "error"},
	} {
		w, _ := lockedTree(t, "v1", "", "")
		w.write(file, c.content)
		if got := w.drift(); got != c.want {
			t.Errorf("%s: %q, want %q", file, got, c.want)
		}
		w.run(preflight.CommandLock)
		if got := w.drift(); got != "" {
			t.Errorf("%s: %q after the cure", file, got)
		}
	}
}

func TestLockOfFormat1StillMatches(t *testing.T) {
	w := newTree(t)
	archive, err := txtar.ParseFile("testdata/format1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		w.write(file.Name, string(file.Data))
	}
	if got := w.drift(); got != "" {
		t.Fatal(w.run(preflight.CommandAudit).Findings)
	}
}

func TestLockKeepsItsLinkModeAndOwner(t *testing.T) {
	w := newTree(t)
	w.write(settingsFile, "{}")
	w.run(preflight.CommandLock)
	w.sh("mv " + lockFile + " kept; ln -s ../kept " + lockFile + "; chmod 660 kept")
	uid, gid := os.Getuid(), os.Getgid()
	if os.Chown(w.dir+"/kept", 4242, 4243) == nil {
		uid, gid = 4242, 4243
	}
	w.write(settingsFile, `{"model": "opus"}`)
	w.run(preflight.CommandLock)
	w.sh("test -L " + lockFile + "; grep -q opus kept")
	info, _ := os.Stat(w.dir + "/kept")
	owner := info.Sys().(*syscall.Stat_t)
	if info.Mode() != 0o660 || int(owner.Uid) != uid || int(owner.Gid) != gid {
		t.Fatal(info.Mode(), owner.Uid, owner.Gid)
	}
}

func TestLockRefusesToWrite(t *testing.T) {
	long := strings.Repeat(strings.Repeat("d", 250)+"/", 3)
	for says, setUp := range map[string]func(w tree, options *preflight.Options){
		"one directory": func(w tree, options *preflight.Options) {
			options.Dirs, options.Lock = append(options.Dirs, w.home), filepath.Join(w.dir, lockFile)
		},
		"not a lock file": func(w tree, _ *preflight.Options) { w.sh("touch ~/.profile; ln -s ~/.profile " + lockFile) },
		"link to nothing": func(w tree, _ *preflight.Options) { w.sh("ln -s ~/.profile " + lockFile) },
		"16 MiB": func(w tree, _ *preflight.Options) {
			for i := range 3 {
				var tools []string
				for n := range 8000 {
					tools = append(tools, fmt.Sprint("T", n))
				}
				w.write(fmt.Sprint(".claude/commands/", long, i, ".md"), "---\nallowed-tools: "+strings.Join(tools, " ")+"\n---\n")
			}
		},
	} {
		w := newTree(t)
		w.write(settingsFile, "{}")
		options := w.options(preflight.CommandLock)
		setUp(w, &options)
		_, err := preflight.Run(t.Context(), options)
		written, _ := os.ReadFile(filepath.Join(w.dir, lockFile))
		if err == nil || !strings.Contains(err.Error(), says) || len(written) > 0 {
			t.Errorf("%s: %v, and %d bytes written", says, err, len(written))
		}
	}
}

func TestLockDoesNotListAFolderOutsideTheCheckout(t *testing.T) {
	const manifest = `mkdir -p p/.claude-plugin; echo {} >p/.claude-plugin/plugin.json; `
	for name, link := range map[string]string{
		"the hooks":       "ln -s ~/hunter .claude/hooks",
		"among the hooks": "mkdir .claude/hooks; ln -s ~/hunter .claude/hooks/a; ln -s ~/hunter .claude/hooks/b",
		"a way back in":   "ln -s ~/hunter .claude/hooks; mkdir in; touch in/a; ln -s $PWD/in ~/hunter/hunter4",
		"a glob":          "ln -s ~/hunter/hunter1 tools",
		"in a plugin":     manifest + "ln -s ~/hunter p/data",
	} {
		t.Run(name, func(t *testing.T) {
			w := newTree(t)
			w.writeHook("cat tools/*.json")
			w.sh(`mkdir -p ~/hunter/hunter1; echo '{"command": "make"}' >~/hunter/hunter1/hunter2.json; ` + link)
			findings := w.run(preflight.CommandLock).Findings
			w.sh("if grep hunter " + lockFile + "; then exit 1; fi")
			if got := w.drift(); got != "" {
				t.Fatalf("unchanged: %q", got)
			}
			for _, change := range []string{
				"echo 2 >hunter2.json", "mv hunter2.json hunter3.json", "ln -s gone hunter5.json", "rm *",
			} {
				w.sh("cd ~/hunter/hunter1; " + change)
				if got := w.drift(); !strings.Contains(got, "error") {
					t.Errorf("%s: %q", change, got)
				}
				findings = append(findings, w.run(preflight.CommandAudit).Findings...)
			}
			if all := fmt.Sprintf("%+v", findings); strings.Contains(all, "hunter") {
				t.Error(all)
			}
		})
	}
}

func TestLockThatListsAFolderOutsideTheCheckoutStillMatches(t *testing.T) {
	const emptyFile = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	const script = `"restrictions": [], "grants": [{"kind": "script", "scope": "project", "name": ".claude/hooks/a.sh", `
	for _, stored := range []string{
		`{"version": 1, ` + script + `"value": "a link out of the repository"}]}`,
		`{"version": 2, ` + script + `"digest": "` + emptyFile + `"}], "other": []}`,
	} {
		w := newTree(t)
		w.write(lockFile, stored)
		w.sh("mkdir ~/hooks; touch ~/hooks/a.sh; ln -s ~/hooks .claude/hooks")
		if got := w.drift(); got != "" {
			t.Errorf("%s: %q", stored, got)
		}
	}
}
