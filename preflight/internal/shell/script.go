package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/source"
)

// Misreading says how a shell gets a script wrong, although the script starts.
type Misreading struct {
	// Flaw is CRLFScript, MarkedShebang or NoShebang.
	Flaw Flaw
	// IsFatal is true if the shell cannot get through the script. Otherwise it may still do its work.
	IsFatal bool
}

var (
	// leavesEarly finds what can end a script, or hand it to another program, before the shell meets a later fault.
	leavesEarly = lazy.Regexp(`\bexec\b|\bexit(?: +\d+)? *[;#)&|\n]`)
	// otherLanguage finds a line of Python or JavaScript.
	otherLanguage = lazy.Regexp(`(?m)^(?:import|from|def|const) `)
)

// Misreading returns nil unless a shell reads the call's script, and not as its author meant.
func (m Machine) Misreading(call Call) *Misreading {
	name := call.Script()
	isProgram := name == call.Words[0]
	if name == "" || !m.knows(call.Path(name)) || !isProgram && !call.isShell() {
		return nil
	}
	script := source.ReadStart("", call.Path(name), maxLength)
	if script == nil || slices.Contains(script.Raw, 0) || isProgram && strings.HasPrefix(string(script.Raw), "#!") {
		return nil
	}
	isWhole := script.Size <= maxLength
	// A program that the kernel cannot start is left to sh.
	if isProgram {
		misreading := m.withoutShebang(script.Text, isWhole)
		if misreading != nil {
			return misreading
		}
	}
	if !strings.Contains(script.Text, "\r\n") {
		return nil
	}
	// To a shell a CR is a letter like any other, while our parser takes it for a space.
	asRead := strings.ReplaceAll(script.Text, "\r", "%")
	isFatal := isWhole && Parse(script.Text) != nil && endsInSyntaxError(asRead)
	return &Misreading{Flaw: CRLFScript, IsFatal: isFatal}
}

func (m Machine) withoutShebang(text string, isWhole bool) *Misreading {
	isInvalid := isWhole && endsInSyntaxError(text)
	switch {
	case strings.HasPrefix(text, "#!"):
		firstLine, _, _ := strings.Cut(text, "\n")
		namesShell := slices.ContainsFunc(strings.Fields(firstLine[len("#!"):]), func(word string) bool {
			return Call{Words: []string{word}}.isShell()
		})
		return &Misreading{Flaw: MarkedShebang, IsFatal: isInvalid && !namesShell}
	case isInvalid:
		return &Misreading{Flaw: NoShebang, IsFatal: otherLanguage().MatchString(text)}
	case m.Only == "" && Bashism(text) != "" && IsDash():
		return &Misreading{Flaw: NoShebang}
	}
	return nil
}

func (c Call) isShell() bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, c.interpreterName())
}

// endsInSyntaxError reports whether a shell that runs the text comes to something that it cannot parse.
func endsInSyntaxError(text string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	invalid, isInvalid := errors.AsType[syntax.ParseError](err)
	// A shell forgives a here-document that has no end.
	if !isInvalid || strings.Contains(invalid.Text, "here-document") {
		return false
	}
	return !leavesEarly().MatchString(text[:min(int(invalid.Pos.Offset()), len(text))])
}
