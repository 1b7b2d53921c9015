// Command claude-preflight trusts a Claude Code workspace and proves, with the real claude,
// that its committed permissions are in effect.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/rs/zerolog"

	"claude-preflight/cmd/claude-preflight/internal/render"
	"claude-preflight/preflight"
)

// version is set by the release build.
var version = "dev"

func main() {
	// The process is short, and nearly all that it allocates stays in use.
	debug.SetGCPercent(300)
	os.Exit(run(os.Args[1:]))
}

func run(args []string) (code int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(render.Safe(os.Stderr), "claude-preflight: internal error, please report it: %v\n%s", cause, debug.Stack())
			code = int(preflight.ExitUnverified)
		}
	}()

	call, err := parse(args)
	if errors.Is(err, errAnswered) {
		return 0
	}
	if err == nil && call.user != "" {
		err = becomeUser(call.user)
	}
	if err == nil && len(call.argv) > 0 {
		err = ensureHome()
	}
	if err != nil {
		return call.deliver(preflight.Failure(call.Command, preflight.ExitUsage, err))
	}

	ctx := untilSignal()
	call.Env = os.Environ()
	call.watch(os.Stderr)
	next := call.prepareCommand()
	report, _ := preflight.Run(ctx, call.Options) // The report holds the error.
	if code := call.deliver(report); code != 0 || next == nil || call.DryRun {
		return code
	}
	if ctx.Err() != nil {
		return int(preflight.ExitUnverified)
	}
	return next.exec(report)
}

// untilSignal leaves a signal that was ignored at the start, as under nohup, ignored for CMD too.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	received := make(chan os.Signal, 1)
	for _, stop := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(stop) {
			signal.Notify(received, stop)
		}
	}
	go func() { cancel(fmt.Errorf("stopped by a signal (%v)", <-received)) }()
	return ctx
}

// watch sends diagnostics or progress to stderr.
func (c *call) watch(stderr *os.File) {
	if c.verbose {
		console := zerolog.ConsoleWriter{Out: render.Safe(stderr), NoColor: true, TimeFormat: "15:04:05"}
		c.Log = new(zerolog.New(zerolog.SyncWriter(console)).With().Timestamp().Logger())
	} else if len(c.Dirs) > 1 && !c.quiet && isTerminal(stderr) {
		c.Progress = func(done, total int) {
			line := fmt.Sprintf("\rproven %d of %d", done, total)
			if done == total {
				line = "\r\x1b[K"
			}
			_, _ = io.WriteString(stderr, line)
		}
	}
}
