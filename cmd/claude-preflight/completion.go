package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completion returns a script that completes the commands, and each command's own flags.
func completion(shell string, app *kong.Application) string {
	flagsOf := func(command *kong.Node) (names []string) {
		for _, flag := range slices.Concat(command.Flags, app.Flags) {
			names = append(names, "--"+flag.Name)
		}
		return names
	}
	var commands []string
	var cases, fish strings.Builder
	for _, command := range app.Children {
		commands = append(commands, command.Name)
		fmt.Fprintf(&cases, "    %s) flags='%s' ;;\n", command.Name, strings.Join(flagsOf(command), " "))
		condition := "__fish_seen_subcommand_from " + command.Name
		if command == app.DefaultCmd {
			fmt.Fprintf(&fish, "complete -c claude-preflight -n __fish_use_subcommand%s\n", fishOptions(flagsOf(command)))
		}
		fmt.Fprintf(&fish, "complete -c claude-preflight -n '%s'%s\n", condition, fishOptions(flagsOf(command)))
	}
	fmt.Fprintf(&cases, "    *) flags='%s' ;;\n", strings.Join(flagsOf(app.DefaultCmd), " "))

	switch shell {
	case "bash":
		return fmt.Sprintf(bashCompletion, cases.String(), strings.Join(commands, " "))
	case "zsh":
		return fmt.Sprintf(zshCompletion, cases.String(), strings.Join(commands, " "))
	}
	return fmt.Sprintf("complete -c claude-preflight -n __fish_use_subcommand -a '%s'\n%s", strings.Join(commands, " "), fish.String())
}

func fishOptions(flags []string) string {
	return strings.ReplaceAll(" "+strings.Join(flags, " "), " --", " -l ")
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
