package main

import (
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

const description = `Trust a Claude Code workspace and prove, with the real claude, that its committed permissions are in effect.

    claude-preflight DIR                   trust DIR, then prove it
    claude-preflight DIR -- claude -p ...  the same, then become the command
    claude-preflight check --quiet DIR     prove only, silent when all is well

Exit codes: 0 verified, 1 findings, 2 config corrupt or unwritable, 3 could not verify, 4 refused to trust, 80 usage, 126 or 127 CMD cannot run.

Each flag is also a variable: --allow-fork is CLAUDE_PREFLIGHT_ALLOW_FORK. A repeatable one takes a value on each line.`

// commandLine has the arguments and flags of each command.
type commandLine struct {
	run struct {
		Dirs []string `arg:"" name:"dir" help:"Where the job starts claude. After them, \"-- CMD...\" replaces this process with CMD on a pass."`
		ClaudeFlags
		LiveFlag
		FindingFlags
		GateFlags
		DryRunFlag
	}
	check struct {
		Dirs []string `arg:"" name:"dir" default:"." help:"Where the job starts claude."`
		ClaudeFlags
		LiveFlag
		FindingFlags
		ForkFlag
	}
	trust struct {
		Dirs []string `arg:"" name:"dir" help:"The workspaces."`
		FindingFlags
		GateFlags
		DryRunFlag
	}
	untrust struct {
		Dirs  []string `arg:"" name:"dir" optional:"" help:"The workspaces."`
		Stale bool     `help:"Clear the trust of every directory that no longer exists."`
		DryRunFlag
	}
	audit struct {
		Dirs []string `arg:"" name:"dir" default:"." help:"The workspaces."`
		Fix  bool     `help:"Rewrite dead deny and ask rules that have an exact replacement. Allow rules are never changed."`
		FindingFlags
		DryRunFlag
	}
	show struct {
		Dir string `arg:"" default:"." help:"Where the job starts claude."`
		ClaudeFlags
		FindingFlags
	}
	lock struct {
		Dir       string `arg:"" default:"." help:"The workspace."`
		Lock      string `placeholder:"FILE" help:"Write this file instead of DIR/.claude/preflight.lock."`
		AllScopes bool   `help:"Record local and user settings too. Needs --lock outside the checkout."`
		DryRunFlag
	}
	completion struct {
		Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	}
}

// commands gives kong only the command that args start with, where that is plain,
// since building all of them is a fifth of a short run.
func (l *commandLine) commands(args []string) (options []kong.Option) {
	type command struct {
		name, help string
		flags      any
		tags       []string
	}
	all := []command{
		{"run", "Trust each DIR, then prove that its rules are in effect. This is the default command. " +
			"It needs no login, makes no request and runs nothing from the repository.", &l.run, []string{`default:"withargs"`}},
		{"check", "Prove that the rules are in effect, and write no trust.", &l.check, nil},
		{"trust", "Write the trust, and start no claude.", &l.trust, nil},
		{"untrust", "Clear the trust, and leave the workspace's other data.", &l.untrust, nil},
		{"audit", "Find configuration that loads and does nothing, from the files alone.", &l.audit, nil},
		{"show", "List every rule with its status, and all that the repository allows or runs.", &l.show, nil},
		{"lock", "Record the reviewed grants. From then on, a new grant or a lost restriction fails.", &l.lock, nil},
		{"completion", "Print a shell completion script.", &l.completion, nil},
	}
	if len(args) > 0 && args[0] != "completion" && !strings.HasPrefix(args[0], "-") && !slices.Contains(args, "--help") {
		all = all[max(slices.IndexFunc(all, func(c command) bool { return c.name == args[0] }), 0):][:1]
	}
	for _, c := range all {
		options = append(options, kong.DynamicCommand(c.name, c.help, "", c.flags, c.tags...))
	}
	return options
}

type globalFlags struct {
	Format    string           `enum:",text,json,github,sarif" default:"" placeholder:"FORMAT" help:"text, json, github or sarif. The default is github under GitHub Actions, and otherwise text."`
	SarifFile string           `placeholder:"FILE" help:"Also write the findings to this file as SARIF."`
	User      string           `placeholder:"NAME|UID[:GID]" help:"As root, become this account first, and use its home."`
	Quiet     bool             `short:"q" help:"Print no text on a pass. On a failure, name the host too."`
	Verbose   bool             `short:"v" help:"Log each step to stderr, and print repeated findings in full."`
	Version   kong.VersionFlag `help:"Print the version."`
}

// ClaudeFlags are for the commands that start claude.
type ClaudeFlags struct {
	Claude    string        `placeholder:"PATH" help:"The claude to start. The default is the one on PATH, or else in ~/.local/bin and the like."`
	ClaudeArg []string      `sep:"none" placeholder:"ARG" help:"An argument that the job gives claude, such as --claude-arg=--settings=ci.json. Repeatable. Only those that bear on permissions are used."`
	Timeout   time.Duration `default:"60s" help:"How long each start of claude may take."`
}

// LiveFlag is for the commands that prove.
type LiveFlag struct {
	Live bool `help:"Also send one real prompt, to prove login and model. This runs the repository's hooks and costs a request."`
}

// FindingFlags are for the commands that can have findings.
type FindingFlags struct {
	Strict bool     `help:"Fail on warnings too."`
	Ignore []string `sep:"none" placeholder:"ID[:SUBJECT]" help:"Waive findings with this id, or only about this subject. They stay visible. Repeatable."`
	Lock   string   `placeholder:"FILE" help:"Compare with this lock, which has to exist, instead of DIR/.claude/preflight.lock."`
}

// ForkFlag is for the commands that can refuse a stranger's checkout.
type ForkFlag struct {
	AllowFork bool `help:"Go on even in a CI checkout of a fork."`
}

// GateFlags are for the commands that grant trust.
type GateFlags struct {
	ForkFlag
	AllowBroadTrust bool `help:"Go on even if the trust key is / or the home directory."`
}

// DryRunFlag is for the commands that write.
type DryRunFlag struct {
	DryRun bool `help:"Say what would be written. Write nothing and start nothing."`
}
