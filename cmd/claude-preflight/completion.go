package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completion returns a script that completes the commands, and each command's own flags.
func completion(shell string, app *kong.Application) string {
	var names []string
	for _, command := range app.Children {
		names = append(names, command.Name)
	}
	commands := strings.Join(names, " ")
	switch shell {
	case "bash":
		return fmt.Sprintf(bashCompletion, flagCases(app), commands)
	case "zsh":
		return fmt.Sprintf(zshCompletion, flagCases(app), commands)
	}
	return fishCompletion(app, commands)
}

// flagCases are the branches of a shell's case statement, which set $flags by the command.
func flagCases(app *kong.Application) string {
	var cases strings.Builder
	for _, command := range app.Children {
		fmt.Fprintf(&cases, "    %s) flags='%s' ;;\n", command.Name, flagsOf(app, command, "--"))
	}
	fmt.Fprintf(&cases, "    *) flags='%s' ;;\n", flagsOf(app, app.DefaultCmd, "--"))
	return cases.String()
}

func fishCompletion(app *kong.Application, commands string) string {
	const rule = "complete -c claude-preflight -n '%s' %s\n"
	var script strings.Builder
	fmt.Fprintf(&script, rule, "__fish_use_subcommand", "-a '"+commands+"'")
	fmt.Fprintf(&script, rule, "__fish_use_subcommand", flagsOf(app, app.DefaultCmd, "-l "))
	for _, command := range app.Children {
		fmt.Fprintf(&script, rule, "__fish_seen_subcommand_from "+command.Name, flagsOf(app, command, "-l "))
	}
	return script.String()
}

// flagsOf lists a command's flags, each after the prefix.
func flagsOf(app *kong.Application, command *kong.Node, prefix string) string {
	var flags []string
	for _, flag := range slices.Concat(command.Flags, app.Flags) {
		flags = append(flags, prefix+flag.Name)
	}
	return strings.Join(flags, " ")
}

const bashCompletion = `_claude_preflight() {
  local word=${COMP_WORDS[COMP_CWORD]} flags
  case ${COMP_WORDS[1]} in
%s  esac
  if [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$flags" -- "$word"))
  elif ((COMP_CWORD == 1)); then
    COMPREPLY=($(compgen -W '%s' -- "$word"))
  fi
}
complete -o default -F _claude_preflight claude-preflight
`

const zshCompletion = `#compdef claude-preflight
local flags
case $words[2] in
%sesac
if [[ $PREFIX == -* ]]; then
  compadd -- ${=flags}
else
  ((CURRENT == 2)) && compadd %s
  _files
fi
`
