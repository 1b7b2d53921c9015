package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"claude-preflight/preflight"
)

type command struct {
	name  string
	flags interface{ Run(*app) error }
	help  string
}

// allCommands has the default command first.
func allCommands() []command {
	return []command{
		{"run", &runCommand{}, "Trust each DIR, then prove that its rules are in effect. " +
			"This is the default command. It needs no login, makes no request and runs nothing from the repository."},
		{"check", &checkCommand{}, "Prove that the rules are in effect, and write no trust."},
		{"test", &testCommand{}, "Have claude judge each permission test. No call that is tested takes effect."},
		{"debrief", &debriefCommand{}, "Read what a finished job was refused, from its output or its transcripts."},
		{"trust", &trustCommand{}, "Write the trust, and start no claude."},
		{"untrust", &untrustCommand{}, "Clear the trust, and leave the workspace's other data."},
		{"audit", &auditCommand{}, "Find configuration that loads and does nothing, from the files alone."},
		{"show", &showCommand{}, "List every rule with its status, and all that the repository allows or runs."},
		{"lock", &lockCommand{}, "Record the reviewed grants. From then on, a new grant or a lost restriction fails."},
		{"completion", &completionCommand{}, "Print a shell completion script."},
		{"help", &helpCommand{}, "List the commands, or describe one."},
	}
}

type runCommand struct {
	Dirs []string `arg:"" name:"dir" help:"@runDirs"`
	ClaudeFlags
	TestFlags
	LiveFlag
	SessionFlags
	FindingFlags
	LockFlag
	ForkFlag
	BroadTrustFlag
	DryRunFlag
}

func (c *runCommand) Run(a *app) error {
	return a.carryOut(preflight.Options{Dirs: c.Dirs}, c.ClaudeFlags, c.TestFlags, c.LiveFlag, c.SessionFlags,
		c.FindingFlags, c.LockFlag, c.ForkFlag, c.BroadTrustFlag, c.DryRunFlag)
}

type checkCommand struct {
	Dirs []string `arg:"" name:"dir" default:"." help:"Where the job starts claude."`
	ClaudeFlags
	TestFlags
	LiveFlag
	SessionFlags
	FindingFlags
	LockFlag
	ForkFlag
}

func (c *checkCommand) Run(a *app) error {
	return a.carryOut(preflight.Options{Dirs: c.Dirs},
		c.ClaudeFlags, c.TestFlags, c.LiveFlag, c.SessionFlags, c.FindingFlags, c.LockFlag, c.ForkFlag)
}

type testCommand struct {
	Dirs []string `arg:"" name:"dir" default:"." help:"Where the job starts claude."`
	Init bool     `help:"Write a first file of tests from the rules."`
	ClaudeFlags
	TestFlags
	FindingFlags
	LockFlag
	ForkFlag
}

func (c *testCommand) Run(a *app) error {
	options := preflight.Options{Dirs: c.Dirs, Init: c.Init}
	return a.carryOut(options, c.ClaudeFlags, c.TestFlags, c.FindingFlags, c.LockFlag, c.ForkFlag)
}

type debriefCommand struct {
	Paths      []string      `arg:"" name:"path" default:"." help:"@debriefPaths"`
	Session    string        `placeholder:"ID" help:"Read this session of the directory, instead of the latest."`
	Since      time.Duration `placeholder:"24h" help:"Read every session of the directory in this past period."`
	MaxDenials int           `placeholder:"N" help:"Tolerate this many denied calls."`
	FindingFlags
}

func (c *debriefCommand) Run(a *app) error {
	// Unlike the other commands, this one drops nearly all that it allocates.
	previous := debug.SetMemoryLimit(64 << 20)
	defer debug.SetMemoryLimit(previous)
	options := preflight.Options{Dirs: c.Paths, Session: c.Session, Since: c.Since, MaxDenials: c.MaxDenials}
	return a.carryOut(options, c.FindingFlags)
}

type trustCommand struct {
	Dirs []string `arg:"" name:"dir" help:"The workspaces."`
	SessionFlags
	FindingFlags
	LockFlag
	ForkFlag
	BroadTrustFlag
	DryRunFlag
}

func (c *trustCommand) Run(a *app) error {
	return a.carryOut(preflight.Options{Dirs: c.Dirs},
		c.SessionFlags, c.FindingFlags, c.LockFlag, c.ForkFlag, c.BroadTrustFlag, c.DryRunFlag)
}

type untrustCommand struct {
	Dirs  []string `arg:"" name:"dir" optional:"" help:"The workspaces."`
	Stale bool     `help:"Clear the trust of every directory that no longer exists."`
	DryRunFlag
}

func (c *untrustCommand) Run(a *app) error {
	return a.carryOut(preflight.Options{Dirs: c.Dirs, Stale: c.Stale}, c.DryRunFlag)
}

type auditCommand struct {
	Dirs      []string `arg:"" name:"dir" default:"." help:"The workspaces."`
	Recursive bool     `help:"Audit every directory below that has Claude Code settings."`
	Fix       bool     `help:"Rewrite dead deny and ask rules that have an exact replacement. Never an allow rule."`
	FindingFlags
	LockFlag
	DryRunFlag
}

func (c *auditCommand) Run(a *app) error {
	options := preflight.Options{Dirs: c.Dirs, Recursive: c.Recursive, Fix: c.Fix}
	return a.carryOut(options, c.FindingFlags, c.LockFlag, c.DryRunFlag)
}

type showCommand struct {
	Dir string `arg:"" default:"." help:"Where the job starts claude."`
	ClaudeFlags
	FindingFlags
	LockFlag
}

func (c *showCommand) Run(a *app) error {
	return a.carryOut(preflight.Options{Dirs: []string{c.Dir}}, c.ClaudeFlags, c.FindingFlags, c.LockFlag)
}

type lockCommand struct {
	Dir       string `arg:"" default:"." help:"The workspace."`
	Lock      string `placeholder:"FILE" help:"Write this file instead of DIR/.claude/preflight.lock."`
	AllScopes bool   `help:"Record local and user settings too. Needs --lock outside the checkout."`
	DryRunFlag
}

func (c *lockCommand) Run(a *app) error {
	return a.carryOut(preflight.Options{Dirs: []string{c.Dir}, Lock: c.Lock, AllScopes: c.AllScopes}, c.DryRunFlag)
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(a *app) error {
	_, err := fmt.Fprint(a.Out, completion(c.Shell, a.model))
	return err
}

type helpCommand struct {
	Command string `arg:"" optional:"" help:"The command to describe."`
}

func (c *helpCommand) Run(a *app) error {
	if c.Command == "" {
		return a.dispatch([]string{"--help"})
	}
	if !slices.ContainsFunc(allCommands(), func(known command) bool { return known.name == c.Command }) {
		return fmt.Errorf("there is no command %q; `claude-preflight help` lists them", c.Command)
	}
	return a.dispatch([]string{c.Command, "--help"})
}
