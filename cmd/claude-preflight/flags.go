package main

import (
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"claude-preflight/preflight"
)

// flagHelp has the help texts that are too long for a struct tag, which names one as "@key".
var flagHelp = map[string]string{
	"runDirs": `Where the job starts claude. After them, "-- CMD..." replaces this process with CMD on a pass.`,
	"debriefPaths": "A file of the job's output, - for standard input, " +
		"or the job's directory, which stands for its latest session.",
	"format": "text, json, github or sarif. The default is github under GitHub Actions, and otherwise text.",
	"claude": "The claude to start. The default is the one on PATH, or else in ~/.local/bin and the like.",
	"claudeArg": "Arguments that the job gives claude, such as --claude-arg='--settings ci.json'. Repeatable. " +
		"Only those that bear on permissions are used.",
	"expect": "A permission test, written as a line of that file, such as 'allow Bash(npm test)'. Repeatable.",
	"accept": "Consent to one of that session's dialogs: api-key, mcp, imports or bypass. Repeatable.",
	"ignore": "Waive findings with this id, or only about this subject. They stay visible. Repeatable.",
	"live": "Also send one real prompt, to prove login and model. " +
		"This runs the repository's hooks and costs a request.",
}

// fillInHelp puts those texts in. As kong's variables they would cost every start a millisecond.
func fillInHelp(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && strings.HasPrefix(value.Help, "@") {
			value.Help = flagHelp[value.Help[1:]]
			value.OrigHelp = value.Help
		}
		return next(nil)
	})
}

type globalFlags struct {
	Format    string           `enum:",text,json,github,sarif" default:"" placeholder:"FORMAT" help:"@format"`
	SarifFile string           `placeholder:"FILE" help:"Also write the findings to this file as SARIF."`
	User      string           `placeholder:"NAME|UID[:GID]" help:"As root, become this account, and use its home."`
	Quiet     bool             `short:"q" help:"Print no text on a pass. On a failure, name the host too."`
	Verbose   bool             `short:"v" help:"Log each step to stderr, and print repeated findings in full."`
	Version   kong.VersionFlag `help:"Print the version."`
}

// The groups below are exported because kong reads only such fields.

// ClaudeFlags are for the commands that start claude.
type ClaudeFlags struct {
	Claude    string        `placeholder:"PATH" help:"@claude"`
	ClaudeArg []string      `sep:"none" placeholder:"ARG" help:"@claudeArg"`
	Timeout   time.Duration `default:"60s" help:"How long each start of claude may take."`
}

func (f ClaudeFlags) apply(o *preflight.Options) {
	o.Claude = f.Claude
	o.Timeout = f.Timeout
	o.ClaudeArgs = splitClaudeArgs(f.ClaudeArg)
}

// TestFlags are for the commands that judge permission tests.
type TestFlags struct {
	Tests    string   `placeholder:"FILE" help:"Read the permission tests here, not in DIR/.claude/preflight.tests."`
	Expect   []string `sep:"none" placeholder:"LINE" help:"@expect"`
	RunHooks bool     `help:"Run the repository's hooks while the tests are judged, which guard tests need."`
}

func (f TestFlags) apply(o *preflight.Options) {
	o.Tests = f.Tests
	o.Expect = f.Expect
	o.RunHooks = f.RunHooks
}

// LiveFlag is for the commands that prove.
type LiveFlag struct {
	Live bool `help:"@live"`
}

func (f LiveFlag) apply(o *preflight.Options) { o.Live = f.Live }

// SessionFlags are for the commands that can ready a terminal session.
type SessionFlags struct {
	Interactive bool     `help:"The job is a terminal session that nobody answers."`
	Accept      []string `sep:"none" placeholder:"DIALOG" help:"@accept"`
}

func (f SessionFlags) apply(o *preflight.Options) {
	o.Interactive = f.Interactive
	for _, list := range f.Accept {
		o.Accept = append(o.Accept, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
}

// FindingFlags are for the commands that can have findings.
type FindingFlags struct {
	Strict     bool     `help:"Fail on warnings too."`
	Ignore     []string `sep:"none" placeholder:"ID[:SUBJECT]" help:"@ignore"`
	IgnoreFile string   `placeholder:"FILE" help:"Read waivers from this file, one on each line."`
}

func (f FindingFlags) apply(o *preflight.Options) {
	o.Strict = f.Strict
	o.Ignore = f.Ignore
	o.IgnoreFile = f.IgnoreFile
}

// LockFlag is for the commands that compare with a lock.
type LockFlag struct {
	Lock string `placeholder:"FILE" help:"Compare with this lock, which has to exist, not DIR/.claude/preflight.lock."`
}

func (f LockFlag) apply(o *preflight.Options) { o.Lock = f.Lock }

// ForkFlag is for the commands that can refuse a stranger's checkout.
type ForkFlag struct {
	AllowFork bool `help:"Go on even in a CI checkout of a fork."`
}

func (f ForkFlag) apply(o *preflight.Options) { o.AllowFork = f.AllowFork }

// BroadTrustFlag is for the commands that grant trust.
type BroadTrustFlag struct {
	AllowBroadTrust bool `help:"Go on even if the trust key is / or the home directory."`
}

func (f BroadTrustFlag) apply(o *preflight.Options) { o.AllowBroadTrust = f.AllowBroadTrust }

// DryRunFlag is for the commands that write.
type DryRunFlag struct {
	DryRun bool `help:"Say what would be written. Write nothing and start nothing."`
}

func (f DryRunFlag) apply(o *preflight.Options) { o.DryRun = f.DryRun }
