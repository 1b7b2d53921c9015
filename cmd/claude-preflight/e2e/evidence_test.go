package e2e

import (
	"errors"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/probe"
)

func TestADoctorThatIsTheOnlyEvidenceHasToAnswer(t *testing.T) {
	t.Parallel()
	for doctor, want := range map[string]string{
		"exit 1": "exit status 1", "exec sleep 600": "did not finish", "echo All is well; exit 0": "planted",
	} {
		t.Run(doctor, func(t *testing.T) {
			t.Parallel()
			m := onNewest(t)
			m.fake(`[ "$1" != doctor ] || { ` + doctor + `; }; exec $real "$@"`)
			m.Write(settingsFile, withDeny(`"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}`))
			m.expect(3, ". --timeout=15s", "claude doctor", want)
		})
	}

	// Here the log has the verdict, and the doctor would only give the reason.
	m := onNewest(t)
	m.fake(`[ "$1" != doctor ] || exit 1; exec $real "$@"`)
	m.Write(settingsFile, withDeny(`"outputStyle": 5`))
	m.finds(".", discarded)
}

func TestAClaudeWithoutAUsableVersionProvesNothing(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`[ "$1" != --version ] || exit 1; exec "$0.real" "$@"`: "printed no version",
		`echo "2.1.100 (Claude Code)"`:                         "2.1.100, is too old",
	} {
		m := onNewest(t)
		m.Sh("mv ../bin/claude ../bin/claude.real")
		m.Write(m.Claude, "#!/bin/sh\n"+script+"\n")
		m.Write(settingsFile, allowTouch)
		m.expect(3, ".", want)
	}
}

func TestProbeFailsOnALogThatItCannotRead(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.rewriteLog(`s/Applying permission update/Permissions changed/`)
	_, err := probe.Claude{Path: m.Claude, Env: m.Env}.Probe(t.Context(), probe.Request{Dir: m.Dir})
	equal(t, errors.Is(err, probe.ErrLogNotUnderstood), true)
}

func TestTheScrubVariableReachesNoStartOfOurs(t *testing.T) {
	t.Parallel()
	const name = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
	for _, file := range []string{"", userFile, "~/.claude.json"} {
		onEachBuild(t, "set in "+file, func(t *testing.T, m machine) {
			m.Write(settingsFile, `{"hooks": {"NoSuchEvent": []}}`) // which takes a copy and the doctor too
			if file == "" {
				m.Env = append(m.Env, name+"=1")
			} else {
				m.Write(file, `{"env": {"`+name+`": "1"}}`)
			}
			equal(t, m.report("check").Workspaces[0].Verified, true)
			equal(t, m.Sh("ls -A"), ".claude\n.git\n")
			equal(t, m.Exists("~/.bash_profile"), false)
			m.log()
			equal(t, m.Exists("~/.bash_profile"), true)
		})
	}
}

func TestAConfigInTheCheckoutDoesNotSteerTheProbe(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"settings.json", ".claude.json"} {
		for name, value := range map[string]string{"PATH": "/own:/usr/bin", "GIT_TRACE": "/marker"} {
			onEachBuild(t, file+name, func(t *testing.T, m machine) {
				m.Env = append(m.Env, "CLAUDE_CONFIG_DIR="+m.Dir+"/config")
				m.Write("own/git", "#!/bin/sh\ntouch "+m.Dir+"/marker\n")
				m.Write("config/"+file, `{"env": {"`+name+`": "`+m.Dir+value+`"}}`)
				m.Write(localFile, allowTouch)
				m.finds("check")
				equal(t, m.Exists("marker"), false)
				m.log()
				equal(t, m.Exists("marker"), true)
			})
		}
	}
}

func TestAFullTemporaryDirectoryIsPassedOver(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(_ *testing.T, m machine) {
		m.Write(settingsFile, allowTouch)
		m.isolate("mount -t tmpfs -o size=16k none $TMPDIR; ! cat /dev/zero >$TMPDIR/fill 2>/dev/null")
		m.finds(".")
	})
}

func TestDisplaySettingsCostNoSecondStart(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.Write(userFile, `{"theme": "dark"}`)
	m.fake(`echo >>~/starts; exec $real "$@"`)
	m.finds(".")
	equal(t, len(m.Read("~/starts")), 1)
}

func TestDirectoryAddedIsAHookEvent(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write(settingsFile, `{"hooks": {"DirectoryAdded": `+trueHook+`}}`)
		m.finds("audit")
		complaints, err := probe.Claude{Path: m.Claude, Env: m.Env}.Diagnose(t.Context(), []byte(m.Read(settingsFile)))
		rig.Must(t, err)
		equal(t, len(complaints), 0)
	})
}

func TestTheVersionIsTheOneThatClaudePrints(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		printed, _, _ := strings.Cut(m.Sh("claude --version"), " ")
		equal(t, m.report("check").Workspaces[0].ClaudeVersion, printed)
		m.fake(`exec $real "$@"`) // which lies in no package
		equal(t, m.report("check").Workspaces[0].ClaudeVersion, printed)
	})
}
