package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/source"
)

// Call is one simple command. A word whose value is not known is empty.
type Call struct {
	Words []string
	Dir   string
	// IsDirect is true if claude starts the program with no shell in between.
	IsDirect bool
}

// Path resolves a word against the directory that the call runs in.
func (c Call) Path(word string) string { return source.Resolve(c.Dir, word) }

type interpreter struct {
	// verb may stand before the script, as in "uv run". What follows it is a file only if it has a slash.
	verb string
	// switches are options that take no value, and leave the script where it is.
	switches string
	// status is how it exits when the script is missing, or 0 if that is not known.
	status int
}

var interpreters = map[string]interpreter{
	"bash":   {switches: "-e -u -eu -x", status: 127},
	"zsh":    {},
	"sh":     {switches: "-e -u -eu -x"},
	"dash":   {},
	"python": {switches: "-u -B -I -S", status: 2},
	"perl":   {status: 2},
	"ruby":   {},
	"node":   {switches: "--no-warnings", status: 1},
	"bun":    {verb: "run"},
	"uv":     {verb: "run", switches: "-q --quiet --script --no-project"},
}

func (c Call) interpreterName() string {
	return strings.TrimRight(filepath.Base(c.Words[0]), "0123456789.")
}

// RunsLine reports whether the call hands its third word to a shell, as a command line.
func (c Call) RunsLine() bool {
	return len(c.Words) > 2 && slices.Contains([]string{"sh", "bash"}, c.interpreterName()) && c.Words[1] == "-c"
}

// Script returns the word that names the file which the call runs, or "" if it has none or we cannot tell.
func (c Call) Script() string {
	known, isInterpreter := interpreters[c.interpreterName()]
	if !isInterpreter {
		if strings.Contains(c.Words[0], "/") {
			return c.Words[0]
		}
		return ""
	}
	skipped := append(strings.Fields(known.switches), strings.Fields(known.verb)...)
	for _, word := range c.Words[1:] {
		switch {
		case slices.Contains(skipped, word):
			continue
		case strings.HasPrefix(word, "-"), strings.Contains(word, ":"), word == "inspect":
			return ""
		case known.verb != "" && !strings.Contains(word, "/"):
			return ""
		}
		return word
	}
	return ""
}

// StatusWithoutScript is how the call's interpreter exits when it cannot open its script, or 0 if that is not known.
func (c Call) StatusWithoutScript() int {
	if c.interpreterName() == "sh" && IsDash() {
		return 2
	}
	return interpreters[c.interpreterName()].status
}
