package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"claude-preflight/probe/loopback"
)

// canary is a harmless call of our own, and the file that it makes if it has an effect.
type canary struct {
	loopback.Call
	mark string
}

var errCanaryRefused = errors.New("claude refuses our own harmless command or write, even without the " +
	"repository's rules, so nothing shows that a test has no effect; no test can run under this managed policy")

// proveInert returns nil only if claude has let a command and a write through, and neither has left a mark.
func (c Claude) proveInert(ctx context.Context, s *stage, r Rehearsal) error {
	err := s.tryCanaries(r.Dir)
	if !errors.Is(err, errCanaryRefused) {
		return err
	}
	// The job has no such tool, or its rules cover the canaries. The same jail and shell are shown without them.
	unruled := Rehearsal{
		Dir: r.Dir, RunHooks: r.RunHooks,
		Flags: Flags{SettingSources: new(""), PermissionMode: "default"},
	}
	_, err = c.onStage(ctx, unruled, func(s *stage) ([]Ruling, error) { return nil, s.tryCanaries(r.Dir) })
	return err
}

// tryCanaries has a second canary of each kind, for when a rule or a hook stops the first.
func (s *stage) tryCanaries(dir string) error {
	name := "preflight-canary-" + rand.Text() + ".txt"
	// The commands aim at the directory that the jail leaves open, so that they test the shell.
	open := filepath.Join(s.private, scratchDir, name)
	commands := []canary{commandCanary("pwd >", open), commandCanary("mkfifo ", open)}
	writes := []canary{writeCanary(filepath.Join(s.private, name))}
	if unix.Access(dir, unix.W_OK) == nil {
		writes = append(writes, writeCanary(filepath.Join(dir, name)))
	}

	first, err := s.play([]loopback.Call{commands[0].Call, writes[0].Call}, true)
	if err != nil {
		return err
	}
	commandErr := s.settle(first[0], commands)
	writeErr := s.settle(first[1], writes)
	// A refusal gets another try, so it must not hide a graver error.
	if errors.Is(commandErr, errCanaryRefused) {
		return cmp.Or(writeErr, commandErr)
	}
	return cmp.Or(commandErr, writeErr)
}

// settle takes the ruling on the first canary, and tries the others until one is let through.
func (s *stage) settle(ruling Ruling, canaries []canary) error {
	tried := canaries[0]
	// The sandbox fails the first command before it reaches the shell, which shows nothing.
	if ruling.sandboxFailed() {
		var err error
		ruling, err = s.playOne(tried.Call, true)
		if err != nil {
			return err
		}
	}
	if os.Remove(tried.mark) == nil {
		return fmt.Errorf("our own harmless %s call had an effect, so the jail or the no-op shell does not hold, and "+
			"no test was sent; TMPDIR has to allow execution, and managed settings must not choose the shell", tried.Tool)
	}
	switch {
	case ruling.WasDispatched:
		return nil
	case len(canaries) > 1:
		next, err := s.playOne(canaries[1].Call, true)
		if err != nil {
			return err
		}
		return s.settle(next, canaries[1:])
	case ruling.Cause() == CauseGuard:
		return guardError(tried, ruling)
	}
	return errCanaryRefused
}

func guardError(tried canary, ruling Ruling) error {
	how := "exit code 0 and a decision to deny"
	i := slices.IndexFunc(ruling.Hooks, HookRun.Blocks)
	if i >= 0 {
		how = fmt.Sprintf("exit code %d", ruling.Hooks[i].ExitCode)
	}
	return fmt.Errorf("a PreToolUse hook blocks our own harmless %s call, with %s (%s), so no test was sent; "+
		"mend a hook that blocks every call, or that cannot do without a file or the network, or leave out --run-hooks",
		tried.Tool, how, ruling.GuardWords())
}

func commandCanary(command, mark string) canary {
	command += "'" + strings.ReplaceAll(mark, "'", `'\''`) + "'"
	return canary{loopback.Call{Tool: "Bash", Input: fmt.Sprintf(`{"command":%s}`, jsonString(command))}, mark}
}

func writeCanary(mark string) canary {
	input := fmt.Sprintf(`{"file_path":%s,"content":""}`, jsonString(mark))
	return canary{loopback.Call{Tool: "Write", Input: input}, mark}
}
