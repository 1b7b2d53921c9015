package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"claude-preflight/preflight"
)

const description = `Trust a Claude Code workspace and prove, with the real claude, ` +
	`that its committed permissions are in effect.

    claude-preflight DIR                   trust DIR, then prove it
    claude-preflight DIR -- claude -p ...  the same, then become the command
    claude-preflight check --quiet DIR     prove only, silent when all is well
    claude-preflight test DIR              have claude judge the permission tests
    claude-preflight debrief DIR           after the job, fail if it was refused a call

Exit codes: 0 verified, 1 findings, 2 config corrupt or unwritable, 3 could not verify, 4 refused to trust, ` +
	`80 usage, 126 or 127 CMD cannot run.

Each flag is also a variable: --allow-fork is CLAUDE_PREFLIGHT_ALLOW_FORK. ` +
	`A repeatable one takes a value on each line.`

// dispatch parses the arguments, and calls the Run method of the command that they name.
func (a *app) dispatch(args []string) error {
	args, a.jobCommand = splitArgs(args)
	isAnswered := false // kong has printed the help or the version.
	parser := kong.Must(&a.globalFlags, append(commandsFor(args),
		kong.Name("claude-preflight"),
		kong.Description(description),
		kong.PostBuild(fillInHelp),
		kong.Vars{"version": "claude-preflight " + ourVersion()},
		kong.Resolvers(kong.ResolverFunc(a.env.flagValue)),
		kong.KindMapper(reflect.String, kong.MapperFunc(exactString)),
		kong.Writers(a.Out, a.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.Help(printHelp),
		kong.Exit(func(int) { isAnswered = true }))...)
	parsed, err := parser.Parse(args)
	if isAnswered {
		return nil
	}
	if err != nil {
		a.globalFlags = globalFlags{Format: a.askedFormat(args)}
		return fmt.Errorf("%w; see `claude-preflight --help`", err)
	}

	a.model = parser.Model
	a.command = preflight.Command(parsed.Selected().Name)
	if len(a.jobCommand) > 0 && a.command != preflight.CommandRun {
		return fmt.Errorf("only the default command runs a CMD: `claude-preflight DIR -- CMD...`; "+
			"write a directory of this name as ./%s", a.command)
	}
	return parsed.Run(a)
}

// commandsFor gives kong only the command that args start with, where that is plain,
// since building all of them is a fifth of a short run.
func commandsFor(args []string) (options []kong.Option) {
	commands := allCommands()
	if len(args) > 0 && !needsEveryCommand(args, commands) {
		named := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
		commands = []command{commands[max(named, 0)]}
	}
	for _, c := range commands {
		var tags []string
		if c.name == "run" {
			tags = []string{`default:"withargs"`}
		}
		options = append(options, kong.DynamicCommand(c.name, c.help, "", c.flags, tags...))
	}
	return options
}

func needsEveryCommand(args []string, commands []command) bool {
	isNamed := func(c command) bool { return slices.Contains(args, c.name) }
	mayFollowFlags := strings.HasPrefix(args[0], "-") && slices.ContainsFunc(commands, isNamed)
	return mayFollowFlags || args[0] == "completion" || slices.Contains(args, "--help") || slices.Contains(args, "-h")
}

// splitArgs separates our arguments from CMD. It attaches each --claude-arg to its value,
// which kong would take for a flag of ours.
func splitArgs(args []string) (ours, jobCommand []string) {
	for i := 0; i < len(args); i++ {
		switch {
		case args[i] == "--":
			return ours, args[i+1:]
		case args[i] == "--claude-arg" && i+1 < len(args):
			i++
			ours = append(ours, "--claude-arg="+args[i])
		default:
			ours = append(ours, args[i])
		}
	}
	return ours, nil
}

// exactString keeps every byte of a value. Kong would replace those that are not UTF-8, and so name another file.
func exactString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err != nil {
		return err
	}
	target.SetString(token.String())
	return nil
}

// printHelp lists the commands for a bare --help, which kong would take to be about the default one.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	selected := ctx.Selected()
	if selected != nil && !slices.Contains(ctx.Args, selected.Name) {
		ctx.Path = ctx.Path[:1]
	}
	return kong.DefaultHelpPrinter(options, ctx)
}

// askedFormat finds the format in arguments that do not parse, so that the error comes in that format.
func (a *app) askedFormat(args []string) string {
	format := a.env.get(envPrefix + "FORMAT")
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--format="); ok {
			format = value
		} else if arg == "--format" && i+1 < len(args) {
			format = args[i+1]
		}
	}
	return format
}
