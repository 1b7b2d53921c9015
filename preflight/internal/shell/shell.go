// Package shell reads shell commands without running them.
package shell

import (
	"strings"

	"claude-preflight/preflight/internal/source"

	"mvdan.cc/sh/v3/syntax"
)

// The parser recurses, so its input is bounded.
const maxLength = 32 << 10

// Place gives the few variables whose values are known before a hook runs.
type Place struct {
	Home, Project, Root string
	// Plugin is empty unless the hook is a plugin's.
	Plugin string
}

// Call is one simple command. A word whose value is not known is empty.
type Call struct {
	Words []string
	Dir   string
	// IsDirect is true if claude starts the program with no shell in between.
	IsDirect bool
}

// Path resolves a word against the directory that the call runs in.
func (c Call) Path(word string) string { return source.Resolve(c.Dir, word) }

// IsCompound reports whether line is certainly more than one command.
func IsCompound(line string) bool {
	if !strings.ContainsAny(line, "|&;") {
		return false
	}
	file := Parse(line)
	if file == nil || len(file.Stmts) == 0 {
		return false
	}
	_, isJoined := file.Stmts[0].Cmd.(*syntax.BinaryCmd)
	return isJoined || len(file.Stmts) > 1
}

// Quote returns text as one shell word.
func Quote(text string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash) // Only NUL cannot be quoted.
	return quoted
}

// Parse returns nil for a line that is not valid in bash, or is too long to read.
func Parse(line string) *syntax.File {
	if len(line) > maxLength {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	return file
}
