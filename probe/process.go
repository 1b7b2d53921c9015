package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	maxOutput     = 32 << 20 // for each of stdout, stderr and the log
	outputCheck   = 40 * time.Millisecond
	stopGrace     = 2 * time.Second
	keptLines     = 5
	keptLineBytes = 400
	logName       = "log"
)

var errFlood = errors.New("claude wrote more than 32 MiB of output")

// output is what one finished start of claude left.
type output struct {
	status              *os.ProcessState
	stdout, stderr, log string
}

// run starts claude with an empty stdin and waits for it. Its output goes to files in private:
// claude can drop the end of what it writes to a full pipe, and a stray child can hold one open.
func (c Claude) run(ctx context.Context, private, dir string, env []string, args ...string) (output, error) {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("claude did not finish within %s; raise --timeout if this machine is slow", timeout))
	defer cancel()
	if ctx.Err() != nil {
		return output{}, &Error{Problem: context.Cause(ctx).Error()}
	}

	files := []string{private + "/stdout", private + "/stderr", filepath.Join(private, logName)}
	cmd := exec.Command(c.Path, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{"PWD=" + dir}, withoutScrub(env)...) // Never nil, which would inherit ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for i, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		file, err := os.OpenFile(files[i], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return output{}, err
		}
		defer file.Close()
		*stream = file
	}
	if err := cmd.Start(); err != nil {
		problem := fmt.Sprintf("cannot start claude (%v); reinstall it, or give another with --claude", err)
		return output{}, &Error{Problem: problem}
	}

	stopped := supervise(ctx, cmd, files)
	out := output{cmd.ProcessState, readOutput(files[0]), readOutput(files[1]), readOutput(files[2])}
	if stopped != nil {
		err := out.failure(stopped.Error())
		err.Killed = true
		return out, err
	}
	return out, nil
}

// supervise returns once claude and its whole process group are gone, with the reason if it had to stop them.
func supervise(ctx context.Context, cmd *exec.Cmd, files []string) (reason error) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	signalGroup := func(signal syscall.Signal) { _ = syscall.Kill(-cmd.Process.Pid, signal) }
	defer func() {
		signalGroup(syscall.SIGKILL)
		<-exited
	}()

	check := time.NewTicker(outputCheck)
	defer check.Stop()
	cancelled := ctx.Done()
	var graceOver <-chan time.Time
	for {
		select {
		case <-exited:
			if flooded(files) {
				return errFlood
			}
			return reason
		case <-check.C:
			if flooded(files) {
				return errFlood
			}
		case <-cancelled:
			signalGroup(syscall.SIGTERM)
			reason, cancelled, graceOver = context.Cause(ctx), nil, time.After(stopGrace)
		case <-graceOver:
			return reason
		}
	}
}

func flooded(files []string) bool {
	for _, path := range files {
		if info, err := os.Stat(path); err == nil && info.Size() > maxOutput {
			return true
		}
	}
	return false
}

func readOutput(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxOutput))
	return string(text)
}

func (o output) failure(problem string) *Error {
	text := strings.TrimSpace(cmp.Or(strings.TrimSpace(o.stderr), o.stdout))
	var lines []string
	for text != "" && len(lines) < keptLines {
		cut := strings.LastIndexByte(text, '\n')
		line := text[cut+1:]
		lines = append([]string{strings.Clone(line[:min(len(line), keptLineBytes)])}, lines...)
		text = text[:max(cut, 0)]
	}
	return &Error{Problem: problem, LastLines: lines, Killed: o.status != nil && !o.status.Exited()}
}
