package job

import (
	"slices"
	"strings"
)

// A wrapper is a program that takes options, and then starts the rest of its command line.
type wrapper struct {
	// switches are the options that stand alone, and valued are those that take a value.
	switches, valued string
	// operands is how many words come between the options and the command.
	operands int
}

var tini = wrapper{switches: "-s -g -v -w", valued: "-p -e"}

// An option that is not listed here makes the command one that we do not see through.
var wrappers = map[string]wrapper{
	"timeout": {
		switches: "-f --foreground -p --preserve-status -v --verbose", valued: "-k --kill-after -s --signal", operands: 1,
	},
	"env":         {switches: "- -i --ignore-environment -v --debug", valued: "-u --unset -C --chdir"},
	"nice":        {switches: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", valued: "-n --adjustment"},
	"ionice":      {switches: "-t --ignore", valued: "-c --class -n --classdata"},
	"nohup":       {},
	"setsid":      {switches: "-c --ctty -f --fork -w --wait"},
	"stdbuf":      {valued: "-i --input -o --output -e --error"},
	"tini":        tini,
	"tini-static": tini,
	"docker-init": tini,
	"dumb-init":   {switches: "-c --single-child -v --verbose", valued: "-r --rewrite"},
	"npx":         {switches: "-y --yes --no --no-install -q --quiet --silent --offline", valued: "-p --package"},
	"sh":          posixShell,
	"bash":        posixShell,
	"dash":        posixShell,
	"ash":         posixShell,
}

// A login shell is left out, since its profile can change the directory and the variables.
var posixShell = wrapper{switches: "-c -e -u -x -v --norc --noprofile", valued: "-o"}

type option struct{ name, value string }

// split separates the wrapper's options from what it starts. It reports false if it cannot tell them apart.
func (w wrapper) split(words []word) (options []option, rest []word, ok bool) {
	for len(words) > 0 && words[0].isOption() {
		text := words[0].text
		words = words[1:]
		if text == "--" {
			break
		}
		found, needsValue := w.optionsIn(text)
		if found == nil || needsValue && len(words) == 0 {
			return nil, nil, false
		}
		if needsValue {
			found[len(found)-1].value = words[0].text
			words = words[1:]
		}
		options = append(options, found...)
	}
	if len(words) <= w.operands {
		return nil, nil, false
	}
	return options, words[w.operands:], true
}

// optionsIn reads one word, such as --signal=KILL or -fk5. It returns nil if an option is unknown.
func (w wrapper) optionsIn(text string) (options []option, needsValue bool) {
	isSwitch := func(name string) bool { return slices.Contains(strings.Fields(w.switches), name) }
	isValued := func(name string) bool { return slices.Contains(strings.Fields(w.valued), name) }
	if text == "-" || strings.HasPrefix(text, "--") {
		name, value, hasValue := strings.Cut(text, "=")
		if isValued(name) || isSwitch(text) {
			return []option{{name, value}}, isValued(text) && !hasValue
		}
		return nil, false
	}
	for i := 1; i < len(text); i++ {
		name, value := "-"+text[i:i+1], text[i+1:]
		if isValued(name) {
			return append(options, option{name, value}), value == ""
		}
		if !isSwitch(name) {
			return nil, false
		}
		options = append(options, option{name: name})
	}
	return options, false
}
