package probe

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"claude-preflight/probe/internal/jail"
	"claude-preflight/probe/loopback"
)

// startJailed is a variable so that a test can show what stops a rehearsal whose jail does not hold.
var startJailed = jail.Start

// stage is one jailed claude, with a model that makes the calls that it is handed.
type stage struct {
	private  string
	cmd      *exec.Cmd
	stop     context.CancelFunc
	endHooks func()
	server   *loopback.Server
	turns    chan []loopback.Call
	input    io.WriteCloser
	// Claude's output is never put in a file, since it holds what a Read returns.
	output *bufio.Scanner

	// wasDeferred tells the model that its last call will get no result.
	wasDeferred atomic.Bool
	// hookNeed is why the watch first killed a hook since the last ruling, if it did.
	hookNeed atomic.Pointer[string]

	mode       string
	hasSandbox bool
}

// scratchDir is the one directory in private that claude may write.
const scratchDir = "scratch"

// openStage starts claude. The caller closes the stage.
func (c Claude) openStage(ctx context.Context, private string, r Rehearsal) (*stage, error) {
	s := &stage{private: private, turns: make(chan []loopback.Call, 1)}
	ctx, s.stop = context.WithCancel(ctx)
	var err error
	s.server, err = loopback.Start(s.script(ctx), r.Stubs)
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("cannot listen on 127.0.0.1 for the permission tests: %w", err)
	}
	if err := s.start(ctx, c, r); err != nil {
		s.stop()
		s.server.Close()
		return nil, &Error{Problem: fmt.Sprintf("cannot start claude in the jail: %v", err)}
	}
	return s, nil
}

func (s *stage) start(ctx context.Context, c Claude, r Rehearsal) error {
	env, args, err := c.prepareStage(s.private, s.server, r)
	if err != nil {
		return err
	}
	stderr, err := os.Create(filepath.Join(s.private, "stderr"))
	if err != nil {
		return err
	}
	defer stderr.Close()

	s.cmd = exec.CommandContext(ctx, c.Path, args...)
	s.cmd.Dir, s.cmd.Env, s.cmd.Stderr = r.Dir, env, stderr
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.input, err = s.cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := s.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	s.output = bufio.NewScanner(output)
	s.output.Buffer(nil, maxOutput)
	// A stray child can hold the pipe open. Claude has written nothing that a kill could leave half done.
	context.AfterFunc(ctx, func() { _ = output.Close() })
	s.cmd.Cancel = func() error { return syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) }

	limits := jail.Limits{
		Scratch: filepath.Join(s.private, scratchDir), Port: s.server.Port,
		WatchHooks: r.RunHooks, StandIns: filepath.Join(s.private, "stand-ins"),
		OnKill: func(need string) { s.hookNeed.CompareAndSwap(nil, &need) },
	}
	if !r.RunHooks && !isScript(c.Path) {
		limits.Program = c.Path
	}
	s.endHooks, err = startJailed(s.cmd, limits)
	if err != nil {
		return err
	}
	s.send(initialize)
	s.send(prompt)
	return nil
}

// isScript tells a wrapper, which has to start other programs, from claude itself.
func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, _ = io.ReadFull(file, start)
	return string(start) == "#!"
}

// close ends claude and its children, and returns how it ended.
func (s *stage) close() output {
	_ = s.cmd.Cancel()
	s.stop()
	_ = s.cmd.Wait()
	s.endHooks()
	s.server.Close()
	return output{status: s.cmd.ProcessState, stderr: readOutput(filepath.Join(s.private, "stderr"))}
}
