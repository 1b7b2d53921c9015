package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"claude-preflight/preflight"
)

const envPrefix = "CLAUDE_PREFLIGHT_"

// errAnswered means that help, the version or a completion script was printed.
var errAnswered = errors.New("answered")

// call is a parsed command line.
type call struct {
	preflight.Options
	argv           []string // CMD
	format         string
	sarifFile      string
	user           string
	quiet, verbose bool
}

// parse returns, with an error, enough of a call to report it in the format that was asked for.
func parse(args []string) (*call, error) {
	c := &call{}
	args, c.argv = splitArgs(args)
	var line commandLine
	var global globalFlags
	answered := false
	parser := kong.Must(&global, append(line.commands(args),
		kong.Name("claude-preflight"), kong.Description(description), kong.Vars{"version": "claude-preflight " + version},
		kong.Resolvers(kong.ResolverFunc(fromEnvironment)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}), kong.Help(printHelp),
		kong.Exit(func(int) { answered = true }))...)
	parsed, err := parser.Parse(args)
	if answered {
		return c, errAnswered
	}
	if err != nil {
		c.format = askedFormat(args)
		return c, fmt.Errorf("%w; see `claude-preflight --help`", err)
	}
	if line.completion.Shell != "" {
		fmt.Print(completion(line.completion.Shell, parser.Model))
		return c, errAnswered
	}

	c.Command = preflight.Command(parsed.Selected().Name)
	c.format, c.sarifFile, c.user, c.quiet, c.verbose = global.Format, global.SarifFile, global.User, global.Quiet, global.Verbose
	c.take(&line)
	if len(c.argv) > 0 && c.Command != preflight.CommandRun {
		return c, errors.New("only the default command runs a CMD: `claude-preflight DIR -- CMD...`")
	}
	return c, nil
}

// splitArgs separates our arguments from CMD. It attaches each --claude-arg to its value,
// which kong would take for a flag of ours.
func splitArgs(args []string) (ours, command []string) {
	for i := 0; i < len(args); i++ {
		switch {
		case args[i] == "--":
			return ours, args[i+1:]
		case args[i] == "--claude-arg" && i+1 < len(args):
			ours, i = append(ours, args[i]+"="+args[i+1]), i+1
		default:
			ours = append(ours, args[i])
		}
	}
	return ours, nil
}

// printHelp lists the commands for a bare --help, which kong would take to be about the default one.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	if selected := ctx.Selected(); selected != nil && !slices.Contains(ctx.Args, selected.Name) {
		ctx.Path = ctx.Path[:1]
	}
	return kong.DefaultHelpPrinter(options, ctx)
}

func (c *call) take(line *commandLine) {
	var claude ClaudeFlags
	var findings FindingFlags
	var gates GateFlags
	switch c.Command {
	case preflight.CommandRun:
		f := line.run
		c.Dirs, c.Live, c.DryRun, claude, findings, gates = f.Dirs, f.Live, f.DryRun, f.ClaudeFlags, f.FindingFlags, f.GateFlags
	case preflight.CommandCheck:
		f := line.check
		c.Dirs, c.Live, claude, findings, gates.ForkFlag = f.Dirs, f.Live, f.ClaudeFlags, f.FindingFlags, f.ForkFlag
	case preflight.CommandTrust:
		f := line.trust
		c.Dirs, c.DryRun, findings, gates = f.Dirs, f.DryRun, f.FindingFlags, f.GateFlags
	case preflight.CommandUntrust:
		f := line.untrust
		c.Dirs, c.DryRun, c.Stale = f.Dirs, f.DryRun, f.Stale
	case preflight.CommandAudit:
		f := line.audit
		c.Dirs, c.DryRun, c.Fix, findings = f.Dirs, f.DryRun, f.Fix, f.FindingFlags
	case preflight.CommandShow:
		f := line.show
		c.Dirs, claude, findings = []string{f.Dir}, f.ClaudeFlags, f.FindingFlags
	case preflight.CommandLock:
		f := line.lock
		c.Dirs, c.DryRun, c.AllScopes, findings.Lock = []string{f.Dir}, f.DryRun, f.AllScopes, f.Lock
	}
	c.Claude, c.Timeout = claude.Claude, claude.Timeout
	c.Strict, c.Ignore, c.Lock = findings.Strict, findings.Ignore, findings.Lock
	c.AllowFork, c.AllowBroadTrust = gates.AllowFork, gates.AllowBroadTrust
	for _, arg := range claude.ClaudeArg {
		// "--settings ci.json" as one value is a flag and its argument.
		if name, value, ok := strings.Cut(arg, " "); ok && strings.HasPrefix(name, "--") && !strings.Contains(name, "=") {
			c.ClaudeArgs = append(c.ClaudeArgs, name, strings.TrimSpace(value))
		} else {
			c.ClaudeArgs = append(c.ClaudeArgs, arg)
		}
	}
}

// fromEnvironment takes an empty variable as unset, which is how CI systems pass an input that was left out.
func fromEnvironment(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	value := strings.TrimSpace(os.Getenv(envPrefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))))
	if value == "" || flag.Name == "version" || flag.Name == "help" {
		return nil, nil
	}
	if !flag.IsSlice() {
		return value, nil
	}
	var values []any
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != "" {
			values = append(values, line)
		}
	}
	return values, nil
}

func askedFormat(args []string) string {
	format := os.Getenv(envPrefix + "FORMAT")
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--format="); ok {
			format = value
		} else if arg == "--format" && i+1 < len(args) {
			format = args[i+1]
		}
	}
	return format
}
