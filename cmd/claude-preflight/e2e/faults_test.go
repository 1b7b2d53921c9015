package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

const (
	sayCanary = `echo "Permission deny rule \"$canary\" matches no known tool" >&2; `
	sayUsage  = `echo "Error: --input-format=stream-json requires output-format=stream-json." >&2; `
)

func TestAnIncompleteProbeIsNeverAPass(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"exit 0": "exit status 0",
		`printf '::error::x\033[2J\n' >&2; kill -SEGV $$`: `| ::error::x\x1b[2J`,
		sayUsage + "exit 1":                            "before it showed",
		sayCanary + "exit 1":                           "not with the expected usage error",
		sayCanary + sayUsage + "exit 0":                "exit status 0",
		sayCanary + sayUsage + "echo more >&2; exit 1": "not with the expected usage error",
		sayCanary + sayUsage + "exit 1":                "planted",
		"{ " + sayCanary + sayUsage + "} 2>&1; exit 1": "before it showed",
		"exec sleep 600":                               "did not finish within 3s",
		"exec yes >&2":                                 "more than 32 MiB",
		"exec yes":                                     "more than 32 MiB",
		`exec yes >"$log"`:                             "more than 32 MiB",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.fake(script)
			out := m.expect(3, ". --timeout=3s -- touch ran", "PREFLIGHT FAILED", want)
			lacks(t, out.Stderr, "PREFLIGHT OK", "\x1b", "\n::")
			equal(t, m.Exists("ran"), false)
			equal(t, m.Sh("ls -A $TMPDIR"), "")
		})
	}
	m := onNewest(t)
	m.expect(3, ". --claude=no-such-claude", "install Claude Code")
	m.expect(3, "show --claude=./none", "not an executable")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func (m machine) childIsGone() bool {
	pid, err := strconv.Atoi(strings.TrimSpace(m.Read("~/child")))
	rig.Must(m.T, err)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestASignalEndsTheGroupGentlyFirstAndLeavesNothing(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.fake(`(trap '' TERM; exec sleep 600) & echo $! >~/child; trap 'touch ~/warned' TERM
		mkdir ~/.claude.json.lock; touch ~/.claude.json.tmp.7.ab ~/ready; while :; do sleep 1; done`)
	cmd := m.Command(binary, ".", "--", "touch", "ran")
	rig.Must(t, cmd.Start())
	eventually(t, "claude starts", func() bool { return m.Exists("~/ready") })
	rig.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	equal(t, cmd.ProcessState.ExitCode(), 3)
	eventually(t, "the child ends", m.childIsGone)
	equal(t, m.Sh("ls -A $TMPDIR . ~ | xargs"),
		".: .git "+m.Home+": .claude.json .gitconfig child ready warned "+m.Tmp+":\n")
}

func TestAChildThatClaudeLeavesIsEnded(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.fake(`sleep 600 & echo $! >~/child; exec $real "$@"`)
	m.expect(0, ".")
	eventually(t, "the child ends", m.childIsGone)
}

func TestClaudeIsNotStartedOnABadConfig(t *testing.T) {
	t.Parallel()
	for setUp, want := range map[string]string{
		`printf '{\n  "key": "hunter2" x}' >$C`: ".claude.json:2:20: the config is not valid JSON",
		`echo '{"projects": ["hunter2"]}' >$C`:  ".claude.json:1:14:",
		`mkdir $C`:                              "Docker",
		`ln -s nowhere $C`:                      "dangling link",
		`mkfifo $C`:                             "not a regular file",
		`truncate -s 1025M $C`:                  "1 GiB",
		`: >$C; mkdir -p ~/.claude/backups; echo {} >~/.claude/backups/.claude.json.backup.1`: "has a backup",
	} {
		t.Run(setUp, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.fake("touch ~/started")
			m.Sh("C=~/.claude.json; " + setUp)
			const state = "stat -c '%i %s %y %F' ~/.claude.json; ls -A ~"
			before := m.Sh(state)
			for _, args := range []string{".", "check", "show", "trust .", "untrust --stale", ". --format=json"} {
				lacks(t, m.expect(2, args, want).Stdout, "hunter2")
			}
			equal(t, m.Sh(state), before)
		})
	}
}

func (m machine) trustInParallel(prefix string, n int) {
	m.T.Helper()
	var running []*exec.Cmd
	for i := range n {
		dir := fmt.Sprintf("%s/%s-%d", m.Root, prefix, i)
		rig.Must(m.T, os.Mkdir(dir, 0o755))
		running = append(running, m.Command(binary, "trust", dir))
	}
	for _, cmd := range running {
		rig.Must(m.T, cmd.Start())
	}
	for _, cmd := range running {
		rig.Must(m.T, cmd.Wait())
	}
}

func (m machine) trustedKeys() int {
	return strings.Count(m.Read(m.Config), `"hasTrustDialogAccepted": true`)
}

func TestParallelProcessesKeepEveryKey(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]string{
		"no lock":    "",
		"stale lock": "mkdir ~/.claude.json.lock; touch -d '1 minute ago' ~/.claude.json.lock",
	} {
		t.Run(name, func(t *testing.T) {
			m := onNewest(t)
			for round := range 5 {
				m.Sh(before)
				m.trustInParallel(strconv.Itoa(round), 32)
			}
			equal(t, m.trustedKeys(), 160)
			equal(t, m.Sh("ls -A ~"), ".claude.json\n.gitconfig\n")
		})
	}
}

// awaitLockOrWrite returns as soon as the config is locked, or no longer has its old size.
func (m machine) awaitLockOrWrite(oldSize int64) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		info, err := os.Stat(m.Config)
		if err != nil || info.Size() != oldSize || m.Exists(m.Config+".lock") {
			return
		}
	}
}

func TestAKillAtAnyMomentLeavesAWholeConfig(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	old := `{"history": [` + strings.Repeat(`"0123456789012345678901234567890123456789",`, 100_000) + `0]}`
	m.Write(m.Config, old)
	started := time.Now()
	m.expect(0, "trust .")
	whole, updated := time.Since(started), m.Read(m.Config)

	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[string]int{}
	underLock := 0
	for round := range 100 {
		m.Write(m.Config, old)
		cmd := m.Command(binary, "trust", ".")
		rig.Must(t, cmd.Start())
		// Every other kill is aimed at the lock, which a busy machine could otherwise miss each time.
		if round%2 == 0 {
			time.Sleep(time.Duration(random.Int64N(int64(whole * 3 / 2))))
		} else {
			m.awaitLockOrWrite(int64(len(old)))
			time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond))))
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		outcome := map[string]string{old: "old", updated: "new"}[m.Read(m.Config)]
		if outcome == "" {
			t.Fatal("the config is neither the old one nor the new")
		}
		if os.Remove(m.Config+".lock") == nil {
			outcome += ", killed under the lock"
			underLock++
		}
		outcomes[outcome]++
	}
	t.Log(outcomes)
	if underLock == 0 {
		t.Fatal("no kill landed under the lock, so nothing was tested")
	}

	m.Write(m.Config, old)
	m.Sh("mkdir ~/.claude.json.lock; find ~ -exec touch -d '1 minute ago' {} +")
	m.expect(0, "trust .")
	equal(t, m.Sh("ls -A ~"), ".claude.json\n.gitconfig\n")
}

func TestAFullDiskLeavesTheOldConfig(t *testing.T) {
	t.Parallel()
	for name, mount := range map[string]string{
		"replaced": "export CLAUDE_CONFIG_DIR=$PWD/disk",
		"in place": "touch ~/.claude.json; mount --bind disk/.claude.json ~/.claude.json",
	} {
		t.Run(name, func(t *testing.T) {
			m := onNewest(t)
			m.Write("old", `{"a": "`+strings.Repeat("x", 4080)+`"}`) // nearly a page, so growth needs another
			m.isolate("mkdir disk; mount -t tmpfs -o size=16k none disk; cp old disk/.claude.json; " +
				"! cat /dev/zero >disk/fill; " + mount)
			out := m.Sh("claude-preflight trust . || echo exit $?; cmp old disk/.claude.json; ls -A disk")
			holds(t, out, "the disk is full", "exit 2\n.claude.json\nfill\n")
		})
	}
}

func TestABindMountedConfigIsWrittenInPlace(t *testing.T) {
	t.Parallel()
	for name, home := range map[string]string{"writable home": ":", "read-only home": "mount --bind -o ro $HOME $HOME"} {
		onEachBuild(t, name, func(t *testing.T, m machine) {
			m.Write(settingsFile, allowTouch)
			m.Write(m.Config, "")
			m.Write("../host.json", `{"kept": 1.0}`)
			m.isolate(home + "; mount --bind " + m.Root + "/host.json ~/.claude.json")
			m.expect(0, "trust .", "not atomic")
			equal(t, m.Read("../host.json"), `{"kept": 1.0,"projects":{"`+m.Dir+`":{"hasTrustDialogAccepted":true}}}`)
			m.expect(0, "untrust .")
			m.expect(0, ".", "not atomic", "1 allow")
			equal(t, jsontext.Value(m.Read("../host.json")).IsValid(), true)
		})
	}
}

func TestHostileFilesUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	repeat := func(text string, n int) string { return fmt.Sprintf(`yes '%s' | head -n %d | tr -d '\n';`, text, n) }
	say := func(text string) string { return "printf -- '" + text + "';" }
	into := func(file string, parts ...string) string { return "{ " + strings.Join(parts, " ") + " } >" + file }
	const settings, hook = "settings.json", `{"type":"command","command":"a"}`
	for _, c := range []struct {
		code  int
		setUp string
	}{
		{1, "mkfifo settings.json"},
		{1, "ln -s settings.json settings.json"},
		{1, "ln -s nowhere settings.json"},
		{1, "ln -s /dev/zero settings.json"},
		{1, "mkdir settings.json"},
		{1, "truncate -s 20G settings.json"},
		{3, into(settings, repeat("[", 1_000_000))},
		{1, into(settings, repeat("[", 16_000_000))},
		{1, into(settings, say("["), repeat("1,", 8_000_000))},
		{1, into(settings, say(`{"permissions":{"deny":[`), repeat(`"",`, 99_000), say("5]}}"))},
		{0, into(settings, say(`{"hooks":{"Stop":[{"matcher":"`), repeat("a", 900_000), say(`","hooks":[`),
			repeat(hook+",", 25_000), say(hook+"]}]}}"))},
		{1, "mkfifo preflight.lock"},
		{1, into("preflight.lock", repeat("[", 1_000_000))},
		{1, "mkfifo CLAUDE.md ../CLAUDE.md"},
		{0, into("CLAUDE.md", repeat("> [*`a", 2_000_000))},
		{0, "yes 'never run `a`' | head -n 1000000 >CLAUDE.md"},
		{0, "mkfifo skills commands agents"},
		{1, "mkdir -p skills/a commands; mkfifo skills/a/SKILL.md commands/a.md"},
		{0, "mkdir commands; ln -s . commands/loop; ln -s .. commands/up"},
		{0, "mkdir commands; " + into("commands/a.md", say(`---\n`), repeat("[", 60_000), say(`\n---\n`))},
		{1, into(settings, say(`{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"`), repeat("$(", 16_000),
			say(`"}]}]}}`))},
	} {
		code, setUp := c.code, c.setUp
		t.Run(setUp, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.Sh("mkdir .claude; cd .claude; " + setUp)
			if !rig.WithRaceDetector() { // which maps far more
				m.Wrap = []string{"sh", "-c", `ulimit -d 500000; exec "$@"`, "sh"}
			}
			lacks(t, m.expect(code, "audit").Stderr, "fatal error", "internal error")
			lacks(t, m.preflight("lock", "--dry-run").Stderr, "fatal error", "internal error")
			m.Wrap = nil
			m.expect(code, "check")
		})
	}
}
