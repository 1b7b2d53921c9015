package suggest

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/shell"
)

// commandLine works out what a refused command line needs. Claude judges each of its commands and redirections apart.
type commandLine struct {
	Place
	text string

	commands []string // those that need a rule
	outputs  []string // the files that it redirects to
	parts    int
	hasPipe  bool
	// hasExpansion is true if claude cannot take the line apart, and so matches only the whole of it.
	hasExpansion bool
	// hasMoved is true after a cd to another directory.
	hasCd, hasMoved bool
	// obstacle is the first reason why no rule will do.
	obstacle Obstacle
}

// CommandNeeds says what would allow a command line.
func (at Place) CommandNeeds(text string) Need {
	file := shell.Parse(text)
	if file == nil {
		return Need{Obstacle: tooComplex}
	}
	line := commandLine{Place: at, text: text}
	for _, statement := range file.Stmts {
		line.statement(statement)
	}
	switch {
	case line.obstacle != (Obstacle{}):
		return Need{Obstacle: line.obstacle}
	case line.hasExpansion && line.parts > 1, len(line.commands)+len(line.outputs) == 0:
		return Need{Obstacle: tooComplex}
	case line.hasExpansion:
		line.commands = []string{strings.TrimSpace(text)}
	}

	var rules []string
	for _, command := range line.commands {
		// A star in a rule is a wildcard, and has no escape.
		if strings.Contains(command, "*") {
			return Need{Obstacle: hasStar}
		}
		rules = append(rules, FormatRule("Bash", command))
	}
	for _, path := range line.outputs {
		rules = append(rules, at.pathRule("Edit", path))
	}
	found := Need{Rules: rules, IsOutside: slices.ContainsFunc(line.outputs, at.isOutside)}
	if !line.hasPipe && len(line.outputs) == 0 && IsPlainText(text) && !strings.Contains(text, "*") {
		found.Whole = FormatRule("Bash", strings.TrimSpace(text))
	}
	return found
}

func (l *commandLine) stop(reason Obstacle) { l.obstacle = cmp.Or(l.obstacle, reason) }

func (l *commandLine) statement(s *syntax.Stmt) {
	if s.Background || s.Negated || s.Coprocess {
		l.stop(tooComplex)
	}
	switch command := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		l.hasPipe = l.hasPipe || command.Op == syntax.Pipe || command.Op == syntax.PipeAll
		l.statement(command.X)
		l.statement(command.Y)
	case *syntax.CallExpr:
		l.call(command)
	default:
		l.stop(tooComplex)
	}
	for _, redirect := range s.Redirs {
		l.redirect(redirect, s.Cmd)
	}
}

func (l *commandLine) call(call *syntax.CallExpr) {
	l.parts++
	var words []string
	for _, word := range call.Args {
		value, isKnown := literal(word)
		l.hasExpansion = l.hasExpansion || !isKnown
		words = append(words, value)
	}
	switch {
	case len(words) == 0, len(call.Assigns) > 0, runsSubstitution(call):
		l.stop(tooComplex)
		return
	case words[0] == "", runsAnyCode(words):
		l.stop(opensShell)
		return
	}
	l.checkPaths(words[0], words[1:])
	isFreeGit := words[0] == "git" && len(words) > 1 && slices.Contains(claudecode.FreeGitCommands, words[1])
	text := l.text[call.Pos().Offset():call.End().Offset()]
	isFree := (isFreeGit || slices.Contains(claudecode.FreeCommands, words[0])) && !l.hasExpansion
	if !isFree && !slices.Contains(l.commands, text) {
		l.commands = append(l.commands, text)
	}
}

// checkPaths applies the checks that claude makes even of a command that a rule allows.
func (l *commandLine) checkPaths(program string, args []string) {
	writes := slices.Contains(claudecode.WritingCommands, program)
	if l.hasMoved && writes || l.hasCd && (program == "git" || program == "cd") {
		l.stop(afterCd)
	}
	if program == "cd" {
		l.hasMoved = len(args) != 1 || l.Resolve(args[0]) != l.ShellDir
		l.hasCd = true
	}
	if !writes && !slices.Contains(claudecode.ReadingCommands, program) {
		return
	}
	expectsPattern := slices.Contains(claudecode.PatternCommands, program)
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		path := l.Resolve(arg)
		switch {
		case isFlag && slices.Contains(claudecode.FlaglessCommands, program):
			l.stop(alwaysAsks)
		case isFlag:
		case l.hasExpansion:
			l.stop(tooComplex)
		case expectsPattern:
			expectsPattern = false
		case writes && strings.ContainsAny(arg, "*?["):
			l.stop(alwaysAsks)
		case writes && l.isProtected(path):
			l.stop(ProtectedPath)
		case l.isOutside(path):
			l.stop(OutsideCommand)
		}
	}
}

func (l *commandLine) redirect(r *syntax.Redirect, command syntax.Command) {
	target, isKnown := literal(r.Word)
	isOutput := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, r.Op)
	path := l.Resolve(target)
	switch {
	case command == nil, !isKnown, r.Pos().Offset() < command.End().Offset():
		l.stop(tooComplex)
	case r.Op == syntax.DplOut && strings.Trim(target, "012") == "", target == "/dev/null":
	case r.Op == syntax.RdrIn && !l.isOutside(path):
	case !isOutput, strings.ContainsAny(target, "*?[~"), l.hasExpansion:
		l.stop(tooComplex)
	case l.hasMoved:
		l.stop(afterCd)
	case l.isProtected(path):
		l.stop(ProtectedPath)
	case !slices.Contains(l.outputs, path):
		l.outputs = append(l.outputs, path)
	}
}
