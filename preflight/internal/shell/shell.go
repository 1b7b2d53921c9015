// Package shell reads shell commands without running them.
package shell

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"claude-preflight/preflight/internal/jsontree"
)

// The parser recurses, so its input is bounded.
const maxLength = 32 << 10

// Place gives the few variables whose values are known before a hook runs.
type Place struct {
	Home, Project, Root string
}

// Call is one simple command. A word whose value is not known is empty.
type Call struct {
	Words []string
	Dir   string
}

// Path resolves a word against the directory that the call runs in.
func (c Call) Path(word string) string {
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(c.Dir, word)
}

// Command is what a hook, a helper or an MCP server runs.
type Command struct {
	Calls []Call
}

// Handler reads an object with "command" and perhaps "args". With args no shell is involved.
func Handler(handler *jsontree.Node, at Place) Command {
	command, args := handler.Get("command").Str(), handler.Get("args")
	if args == nil {
		return Parse(command, at)
	}
	expand := strings.NewReplacer("${CLAUDE_PROJECT_DIR}", at.Project, "${CLAUDE_PROJECT_DIR:-.}", at.Project).Replace
	call := Call{Words: []string{expand(command)}, Dir: at.Project}
	for _, arg := range args.Items() {
		call.Words = append(call.Words, expand(arg.Str()))
	}
	return Command{Calls: []Call{call}}
}

// Parse reads a command line. One that is not valid shell has no calls.
func Parse(line string, at Place) Command { return ParseIn(at.Project, line, at) }

// ParseIn reads a command line that starts in dir.
func ParseIn(dir, line string, at Place) Command {
	file := parse(line)
	if file == nil {
		return Command{}
	}
	var command Command
	syntax.Walk(file, func(node syntax.Node) bool {
		if expr, ok := node.(*syntax.CallExpr); ok && len(expr.Args) > 0 {
			call := Call{Words: at.values(expr.Args), Dir: dir}
			if call.Words[0] == "cd" && len(call.Words) == 2 {
				dir = call.Path(call.Words[1])
			}
			command.Calls = append(command.Calls, call)
		}
		return true
	})
	return command
}

// IsCompound reports whether line is certainly more than one command.
func IsCompound(line string) bool {
	if !strings.ContainsAny(line, "|&;") {
		return false
	}
	file := parse(line)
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

func parse(line string) *syntax.File {
	if len(line) > maxLength {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	return file
}
