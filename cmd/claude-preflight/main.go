// Command claude-preflight trusts a Claude Code workspace and proves, with the real claude,
// that its committed permissions are in effect.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"claude-preflight/preflight"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

func main() {
	// The process is short, and nearly all that it allocates stays in use.
	debug.SetGCPercent(300)
	// With a huge input that would leave too much garbage for a small container.
	debug.SetMemoryLimit(300 << 20)
	// Go ends a crash with exit code 2, which here means a corrupt config. This makes it SIGABRT.
	debug.SetTraceback("crash")
	// A write to a closed pipe then fails, instead of ending us while we hold a lock. CMD does not inherit this.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(Main(os.Args[1:], os.Environ(), Streams{os.Stdin, os.Stdout, os.Stderr}))
}

// Main carries out a command line and returns its exit code. If a CMD starts, it does not return.
func Main(args, env []string, streams Streams) (code int) {
	ctx, stop := untilSignal()
	defer func() { go stop() }() // It takes turns with another thread, which the exit need not wait for.
	a := &app{Streams: streams, ctx: ctx, env: env}
	a.library = func(options preflight.Options) preflight.Report {
		report, _ := preflight.Run(ctx, options) // The report holds the error.
		return report
	}
	defer func() {
		if cause := recover(); cause != nil {
			a.complain(fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack()))
			code = int(preflight.ExitUnverified)
		}
	}()

	err := a.dispatch(args)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "write" {
		a.complain(failed) // The help or a completion script did not get out, which is no usage error.
		return int(preflight.ExitUnverified)
	}
	return int(a.deliver(preflight.Failure(a.command, preflight.ExitUsage, err)))
}

// exitStatus ends a command that has said all that it has to. Any other error is a usage error.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// untilSignal returns a context that a signal cancels.
// A signal that was ignored at the start, as under nohup, stays ignored, for CMD too.
func untilSignal() (context.Context, context.CancelFunc) {
	var signals []os.Signal
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) {
			signals = append(signals, s)
		}
	}
	return signal.NotifyContext(context.Background(), signals...)
}
