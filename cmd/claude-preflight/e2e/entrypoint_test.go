package e2e

import (
	"os"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

func TestTheCommandReplacesUsAfterAPass(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	out := m.Run("sh", "-c", `echo input | sh -c 'exec claude-preflight . -- sh -c "test \$\$ = $$ && cat; exit 7"'`)
	equal(t, out.Code, 7)
	equal(t, out.Stdout, "input\n")
	holds(t, out.Stderr, "PREFLIGHT OK")

	m.expect(127, ". -- no-such-command")
	m.expect(127, ". -- ./none")
	m.expect(126, ". -- ./"+settingsFile)
	m.expect(80, "check . -- true")
	m.expect(0, ". --dry-run -- touch ran")
	m.Write(settingsFile, "{,}")
	m.expect(1, ". -- touch ran")
	equal(t, m.Exists("ran"), false)
}

func TestWhenTheCommandIsClaudeItIsTheOneProven(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		model := rig.NewModel(bash("touch made"))
		defer model.Close()
		m.Env = append(m.Env, "ANTHROPIC_BASE_URL="+model.URL)
		m.Write(settingsFile, allowTouch)
		m.Write("ci.json", `{"model": 5}`)
		m.Sh("mkdir ../own; mv " + m.Claude + " ../own")
		m.Write(m.Claude, "#!/bin/sh\nexit 9\n")
		app := m.Dir
		m.Dir = m.Root

		m.expect(1, "app -- own/claude -p go --settings ci.json", "ci.json:1:11", "file-discarded")
		equal(t, model.Requests(), 0)
		equal(t, m.expect(0, "app -- own/claude -p go").Stdout, "ok\n")
		equal(t, m.Exists(app+"/made"), true)
	})
}

// withAccount adds the account "agent", uid 4321, to a private /etc, and puts claude where it can reach it.
func (m machine) withAccount() (home string) {
	home = m.Root + "/agent"
	build, err := os.Readlink(m.Claude)
	rig.Must(m.T, err)
	m.Sh("mkdir " + home + "; chown -R 4321:4321 " + home + " .; chmod 1777 $TMPDIR")
	m.Sh("rm " + m.Claude + "; touch " + m.Claude)
	etc := m.ownEtc()
	m.Write(etc+"/passwd", "root:x:0:0::/root:/bin/sh\nagent:x:4321:4321::"+home+":/bin/sh\n")
	m.Write(etc+"/group", "agent:x:4321:\ncrew:x:4400:agent\n")
	m.isolate("mount --bind " + etc + " /etc; mount --bind " + build + " " + m.Claude)
	return home
}

func TestProvisioningForAnotherAccount(t *testing.T) {
	t.Parallel()
	needsRoot(t)
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		home := m.withAccount()

		// Root in a home that is no account's is ordinary, whoever owns it.
		m.Sh("chown 4321 ~")
		m.expect(0, ".")

		equal(t, m.report("trust", ".", "--user=agent").Changed, true)
		equal(t, m.report("trust", ".", "--user=4321").Changed, false)
		identity := m.preflight(".", "--user=agent", "--", "sh", "-c", "echo $HOME $USER $(id -u) $(id -G)")
		equal(t, identity.Stdout, home+" agent 4321 4321 4400\n")
		equal(t, m.preflight(".", "--user=agent:crew", "--", "id", "-G").Stdout, "4400\n")
		equal(t, m.Sh("find "+home+" ! -uid 4321"), "")
		m.expect(80, "trust . --user=nobody-here", "no account")
		m.expect(80, "trust . --user=4294967295")

		m.Env = append(m.Env, "HOME="+home)
		for _, args := range []string{".", "check", "trust .", "untrust .", "show"} {
			m.expect(4, args, "--user agent")
		}
		m.expect(0, "audit")

		// A home that cannot be entered holds no settings to complain of.
		m.Sh("chmod 700 " + home)
		m.expect(0, "audit --user=5555")
	})
}

func TestLockDoesNotReplaceAFileThatItCannotRead(t *testing.T) {
	t.Parallel()
	needsRoot(t)
	m := onNewest(t)
	config := m.withAccount() + "/.claude.json"
	m.Write(config, `{"kept": true}`)
	rig.Must(t, os.Chmod(config, 0o600))
	m.expect(1, "lock --user=agent --lock="+config, "permission denied")
	equal(t, m.Read(config), `{"kept": true}`)
}

func TestAUIDWithoutAnAccountOnAReadOnlyRoot(t *testing.T) {
	t.Parallel()
	needsRoot(t)
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		state := m.withAccount()
		m.Sh("chown 5555 " + state)
		m.Wrap[4] = strings.Replace(m.Wrap[4], `; cd "$PWD"`,
			"; mount --rbind /tmp /tmp; mount --bind "+state+" "+state+`; mount -o remount,bind,ro /tmp; cd "$PWD"`, 1)
		m.Env = append(m.Env, "HOME=", "TMPDIR=/tmp", "CLAUDE_CONFIG_DIR="+state)
		out := m.preflight(".", "--user=5555:5555", "--", "sh", "-c", "id -u; ! touch /tmp/writable")
		equal(t, out.Stdout, "5555\n")
		equal(t, out.Code, 0)
	})
}
