// Package shell reads shell commands without running them.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parser recurses, so its input is bounded.
const maxLength = 32 << 10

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
