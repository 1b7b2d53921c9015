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
	"time"

	"github.com/creack/pty"
)

const (
	promptMounted = "[REPL:mount] REPL mounted"
	// A dialog can open just after the prompt, so claude gets this long at most to fall quiet.
	settleLimit = 3 * time.Second
	quietPeriod = 250 * time.Millisecond
	screenCheck = 25 * time.Millisecond
)

var (
	errAtPrompt = errors.New("claude is at its prompt")
	errAtDialog = errors.New("claude waits at a dialog that claude-preflight cannot answer, so the session would too; " +
		"start claude here by hand once and answer it, and update claude-preflight if Claude Code is new")
)

// ReachPrompt starts claude on a pseudo-terminal, presses no key, and ends it once it is at its prompt.
// Otherwise it returns an [*Error] that has the last screen.
//
// Claude gets a copy of the config, since a session writes to it, and none of the repository's settings, servers or
// instructions. So this shows the dialogs of the machine and the trust dialog, but not those of the project.
func (c Claude) ReachPrompt(ctx context.Context, terminal Terminal) error {
	_, err := inPrivateDir(c, func(private string) (struct{}, error) {
		cmd, err := c.terminalCommand(private, terminal)
		if err == nil {
			err = c.watchTerminal(ctx, private, cmd, terminal.APIKey)
		}
		return struct{}{}, err
	})
	return err
}

func (c Claude) watchTerminal(ctx context.Context, private string, cmd *exec.Cmd, apiKey string) error {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("claude did not reach its prompt within %s; raise --timeout if this machine is slow", timeout))
	defer cancel()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	screenPath, logPath := filepath.Join(private, "screen"), filepath.Join(private, logName)
	drain, err := startOnTerminal(cmd, screenPath)
	if err != nil {
		return &Error{Problem: fmt.Sprintf("cannot start claude on a terminal (%v); check that /dev/pts is mounted", err)}
	}
	// On its way out claude clears the screen, so the last one is taken before it is told to go.
	lastScreen := make(chan string, 1)
	go func() {
		screen, outcome := awaitPrompt(ctx, screenPath, logPath)
		lastScreen <- screen
		end(outcome)
	}()
	reason := supervise(ctx, cmd, []string{screenPath, logPath})
	end(nil)
	drain()

	screen := <-lastScreen
	if errors.Is(reason, errAtPrompt) {
		return nil
	}
	if reason == nil {
		screen = readOutput(screenPath)
		reason = fmt.Errorf("claude ended with %s before its prompt; check that it starts by hand", cmd.ProcessState)
	}
	return &Error{Problem: reason.Error(), LastLines: withoutKey(screenLines(screen), apiKey)}
}

// startOnTerminal starts cmd in a session of its own, and copies what it draws to a file.
// Once cmd has ended, drain waits for the rest of that.
func startOnTerminal(cmd *exec.Cmd, screenPath string) (drain func(), err error) {
	file, err := os.OpenFile(screenPath, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: screenRows, Cols: screenColumns})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(file, terminal) // It ends in an error when the other side closes.
		close(copied)
	}()
	return func() {
		select {
		case <-copied:
		case <-time.After(stopGrace): // A stray child holds the terminal open.
		}
		_ = terminal.Close()
		_ = file.Close()
	}, nil
}

// awaitPrompt returns what claude has drawn once it is at its prompt or at a dialog, or ctx has ended.
func awaitPrompt(ctx context.Context, screenPath, logPath string) (screen string, outcome error) {
	var log string
	var mounted, lastLogged time.Time
	for {
		select {
		case <-ctx.Done():
			return readOutput(screenPath), nil
		case <-time.After(screenCheck):
		}
		latest := readOutput(logPath)
		if latest != log {
			log, lastLogged = latest, time.Now()
		}
		if mounted.IsZero() && strings.Contains(log, promptMounted) {
			mounted = time.Now()
		}
		screen = readOutput(screenPath)
		lines := screenLines(screen)
		if showsDialog(lines) {
			return screen, errAtDialog
		}
		hasSettled := time.Since(lastLogged) > quietPeriod || time.Since(mounted) > settleLimit
		if !mounted.IsZero() && len(lines) > 0 && hasSettled {
			return screen, errAtPrompt
		}
	}
}
