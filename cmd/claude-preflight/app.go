package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"
	"golang.org/x/term"

	"claude-preflight/cmd/claude-preflight/internal/render"
	"claude-preflight/preflight"
)

// app is what every command gets: the process's surroundings, and the flags that all commands share.
type app struct {
	Streams
	globalFlags
	ctx context.Context
	env environment
	// library does the work.
	library func(preflight.Options) preflight.Report
	command preflight.Command
	// model describes the commands and their flags.
	model *kong.Application
	// jobCommand is CMD, the words after "--".
	jobCommand []string
}

// flagGroup is a set of flags that several commands take.
type flagGroup interface{ apply(*preflight.Options) }

// carryOut has the library do the command, prints the report, and after a pass becomes CMD.
func (a *app) carryOut(options preflight.Options, groups ...flagGroup) error {
	if err := a.assumeAccount(); err != nil {
		return err
	}
	for _, group := range groups {
		group.apply(&options)
	}
	options.Command = a.command
	options.JobCommand = a.jobCommand
	options.OutputRedirected = len(a.jobCommand) > 0 && !isTerminal(a.Out)
	options.GitHubToken = a.env.get(tokenVariable)
	a.env = a.env.without(tokenVariable)
	options.Env = a.env
	options.Stdin = a.In
	a.watch(&options)

	report := a.library(options)
	if code := a.deliver(report); code != preflight.ExitOK {
		return exitStatus(code)
	}
	if report.Launch == nil || options.DryRun {
		return nil
	}
	if a.ctx.Err() != nil {
		a.complain(errors.Join(errors.New("the command was not started"), context.Cause(a.ctx)))
		return exitStatus(preflight.ExitUnverified)
	}
	return a.become(*report.Launch)
}

// watch sends diagnostics or progress to stderr.
func (a *app) watch(options *preflight.Options) {
	switch {
	case a.Verbose:
		console := zerolog.ConsoleWriter{Out: render.Safe(a.Err), NoColor: true, TimeFormat: "15:04:05"}
		options.Log = new(zerolog.New(zerolog.SyncWriter(console)).With().Timestamp().Logger())
	case len(options.Dirs) > 1 && !a.Quiet && isTerminal(a.Err):
		options.Progress = a.showProgress
	}
}

func (a *app) showProgress(done, total int) {
	if done == total {
		fmt.Fprint(a.Err, "\r\x1b[K")
		return
	}
	fmt.Fprintf(a.Err, "\rproven %d of %d", done, total)
}

func (a *app) complain(err error) {
	if err != nil {
		fmt.Fprintln(render.Safe(a.Err), "claude-preflight:", err)
	}
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
