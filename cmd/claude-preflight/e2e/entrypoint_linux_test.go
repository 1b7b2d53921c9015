package e2e

import (
	"os"
	"syscall"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
)

func TestAsPIDOneItEndsOnSIGTERM(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.fake("touch ~/ready; exec sleep 600")
	args := []string{binary, ".", "--", "touch", "ran"}
	cmd := m.Command(args...)
	if !hasNamespaces() {
		t.Skip("this machine gives no namespace")
	}
	cmd.SysProcAttr = ownPIDNamespace()
	rig.Must(t, cmd.Start())
	eventually(t, "claude starts", func() bool { return m.Exists("~/ready") })
	rig.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	equal(t, cmd.ProcessState.ExitCode(), 3)
	equal(t, m.Exists("ran"), false)
}

func ownPIDNamespace() *syscall.SysProcAttr {
	if os.Geteuid() == 0 {
		return &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	}
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWPID | syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
	}
}
