package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

const madeUpToken = "made-up-github-token"

// inComment puts the machine in a comment on a pull request whose head is in this repository, as a mock API tells.
func (m machine) inComment(head string) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/repos/owner/app/pulls/7" || r.Header.Get("Authorization") != "Bearer "+madeUpToken {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"head": {"repo": %s}, "base": {"repo": %s}}`, head, ownRepo)
	}))
	m.T.Cleanup(api.Close)
	m.inEvent("issue_comment", `{"repository": `+ownRepo+`, "issue": {"number": 7, "pull_request": {}}}`, true)
	m.Env = append(m.Env, "GITHUB_API_URL="+api.URL)
}

func TestACommentOnAForksPullRequestIsRefusedOnTheBaseToo(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"GITHUB_TOKEN", "GH_TOKEN", "CLAUDE_PREFLIGHT_GITHUB_TOKEN"} {
		for head, refused := range map[string]bool{ownRepo: false, forkedRepo: true} {
			m := onNewest(t)
			m.inComment(head)
			m.Env = append(m.Env, variable+"="+madeUpToken)
			m.expectGate(refused)
		}
	}
}

func TestTheActionsTokenGoesOnlyToGitHub(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.inComment(forkedRepo)
	equal(t, m.readAction().Inputs["github-token"].Default, "${{ github.token }}")
	equal(t, m.action(map[string]string{"binary": binary, "github-token": madeUpToken}).Code, 4)

	m.inComment(ownRepo)
	m.fake(`env >>~/seen; exec $real "$@"`)
	out := m.action(map[string]string{"binary": binary, "github-token": madeUpToken}, "CLAUDE_PREFLIGHT_VERBOSE=true")
	holds(t, out.Stdout, "PREFLIGHT OK")
	lacks(t, out.Stdout+out.Stderr+m.Read("~/seen")+m.Read(m.stepOutputs()["report"]), madeUpToken)

	m.Write("../bin/npm", "#!/bin/sh\nenv >~/npm-saw; exit 1\n")
	m.action(map[string]string{"binary": binary, "github-token": madeUpToken, "claude-version": "1.2.3"})
	lacks(t, m.Read("~/npm-saw"), madeUpToken)

	m.Env = append(m.Env, "CLAUDE_PREFLIGHT_GITHUB_TOKEN="+madeUpToken)
	lacks(t, m.expect(0, ". -- env", "HOME=").Stdout, madeUpToken)
}

func TestSudoKeepsOutOfAHomeWithNoPasswdEntry(t *testing.T) {
	t.Parallel()
	needsRoot(t)
	m := onNewest(t)
	m.Sh("chown -R 4321:4322 ~")
	m.Env = append(m.Env, "SUDO_UID=4321", "SUDO_GID=4322")
	m.expect(4, ".", "--user 4321:4322")
	equal(t, m.Exists(m.Config), false)
	m.expect(0, "trust . --user 4321:4322")
	equal(t, m.Sh("find ~ ! -uid 4321"), "")
}

func TestNoSignalLooksLikeACorruptConfig(t *testing.T) {
	t.Parallel()
	// The runtime treats SIGABRT as it does running out of memory: it is a crash that no recover sees.
	for signal, want := range map[syscall.Signal]string{
		syscall.SIGQUIT: "exit status 3",
		syscall.SIGABRT: "signal: aborted",
	} {
		m := onNewest(t)
		m.fake("touch ~/ready; while kill -0 $PPID; do sleep 0.1; done")
		cmd := m.Command("sh", "-c", "ulimit -c 0; exec claude-preflight check")
		rig.Must(t, cmd.Start())
		eventually(t, "claude starts", func() bool { return m.Exists("~/ready") })
		rig.Must(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		holds(t, cmd.ProcessState.String(), want)
	}
}

func TestAClosedPipeIsNeitherAPassNorASignal(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	intoClosedPipe := func(args ...string) int {
		reader, writer, err := os.Pipe()
		rig.Must(t, err)
		defer writer.Close()
		rig.Must(t, reader.Close())
		cmd := m.Command(append([]string{binary}, args...)...)
		cmd.Stdout, cmd.Stderr = writer, writer
		_ = cmd.Run()
		return cmd.ProcessState.ExitCode()
	}
	equal(t, intoClosedPipe("trust", ".", "--verbose"), 3)
	equal(t, m.trustedKeys(), 1)
	equal(t, intoClosedPipe(".", "--", "touch", "ran"), 3)
	equal(t, m.Exists("ran"), false)
	// CMD gets the usual SIGPIPE.
	equal(t, m.preflight(".", "--", "sh", "-c", "kill -PIPE $$; exit 0").Code, -1)
	m.Write(settingsFile, "{,}")
	equal(t, intoClosedPipe("audit"), 1)
}
