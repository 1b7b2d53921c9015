package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

// Flaw is a reason why a call cannot start.
type Flaw int

// The flaws.
const (
	NotOnPath Flaw = iota + 1
	Missing
	NotExecutable
	// NoShebang is a script that only a shell would run.
	NoShebang
	CRLFShebang
	// CRLFOption is "#!/bin/sh -e" with a CR, which the interpreter takes for one more option.
	CRLFOption
	// ShebangOptions is "#!/usr/bin/env bash -e", for which Linux looks for a program named "bash -e".
	ShebangOptions
	ShebangMissing
	// CRLFScript is a shell script with CRLF line ends, which starts all the same.
	CRLFScript
	// MarkedShebang is a shebang behind a byte order mark.
	MarkedShebang
)

// Fault is a flaw and the thing that has it.
type Fault struct {
	Flaw Flaw
	// Path is the file at fault. It is empty for NotOnPath.
	Path string
	// Program is what was not found, for NotOnPath and ShebangMissing.
	Program string
}

// Machine is where programs are looked for.
type Machine struct {
	// PathList is the PATH. If it is empty, the shell's default counts.
	PathList string
	// Only, if set, is the one directory whose files are known. All else is taken to be in order.
	Only string
}

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Fault says why the call cannot start, or returns nil. It runs nothing.
func (m Machine) Fault(call Call) *Fault {
	program := call.Words[0]
	if strings.Contains(program, "/") {
		fault := m.executableFault(call)
		if fault != nil {
			return fault
		}
	} else if program != "" && !m.has(call.Dir, program) {
		return &Fault{Flaw: NotOnPath, Program: program}
	}
	script := call.Script()
	path := call.Path(script)
	if script == "" || script == program || !m.knows(path) || hasScript(path) {
		return nil
	}
	// Bash looks for its script on PATH too.
	if call.interpreterName() == "bash" && !strings.Contains(script, "/") && m.has(call.Dir, script) {
		return nil
	}
	return &Fault{Flaw: Missing, Path: path}
}

func (m Machine) knows(path string) bool { return m.Only == "" || source.Within(m.Only, path) }

// has reports whether a program may be there for a process in dir.
func (m Machine) has(dir, program string) bool {
	if m.Only != "" {
		return true
	}
	if strings.Contains(program, "/") {
		return !isMissing(source.Resolve(dir, program))
	}
	entries := filepath.SplitList(m.PathList)
	if len(entries) == 0 {
		entries = filepath.SplitList(defaultPath)
	}
	return slices.ContainsFunc(entries, func(entry string) bool {
		return probe.LookPath(program, source.Resolve(dir, entry)) != ""
	})
}

func (m Machine) executableFault(call Call) *Fault {
	path := call.Path(call.Words[0])
	if !m.knows(path) {
		return nil
	}
	info, err := os.Stat(path)
	if isMissing(path) || err == nil && info.IsDir() {
		return &Fault{Flaw: Missing, Path: path}
	}
	if unix.Access(path, unix.X_OK) != nil {
		return &Fault{Flaw: NotExecutable, Path: path}
	}
	return m.shebangFault(call, path)
}

func (m Machine) shebangFault(call Call, path string) *Fault {
	script := source.ReadStart("", path, 256)
	if script == nil {
		return nil
	}
	line, _, _ := strings.Cut(string(script.Raw), "\n")
	shebang, hasShebang := strings.CutPrefix(line, "#!")
	words := strings.Fields(shebang)
	isText := len(script.Raw) > 0 && !slices.Contains(script.Raw, 0)
	if !hasShebang && isText && call.IsDirect && runtime.GOOS == "linux" {
		return &Fault{Flaw: NoShebang, Path: path}
	}
	if !hasShebang || len(words) == 0 {
		return nil
	}
	// With an option after it, the interpreter's name is intact.
	if strings.HasSuffix(line, "\r") && !strings.Contains(line, " -") {
		return &Fault{Flaw: CRLFShebang, Path: path}
	}
	switches := strings.Fields(interpreters[Call{Words: words}.interpreterName()].switches)
	if strings.HasSuffix(line, "\r") && len(words) == 2 && slices.Contains(switches, words[1]) {
		return &Fault{Flaw: CRLFOption, Path: path}
	}
	return m.interpreterFault(call, path, words)
}

// interpreterFault looks for the program that the words of the shebang at path name.
func (m Machine) interpreterFault(call Call, path string, words []string) *Fault {
	interpreter := call.Path(words[0])
	if filepath.Base(interpreter) == "env" && len(words) > 1 {
		interpreter = words[1]
		switch {
		case interpreter == "-S" && len(words) > 2:
			interpreter = words[2]
		case len(words) > 2 && !strings.HasPrefix(interpreter, "-") && runtime.GOOS == "linux" && m.Only == "":
			return &Fault{Flaw: ShebangOptions, Path: path}
		}
	}
	if strings.HasPrefix(interpreter, "-") || strings.ContainsAny(interpreter, `="'$\`) || m.has(call.Dir, interpreter) {
		return nil
	}
	return &Fault{Flaw: ShebangMissing, Path: path, Program: interpreter}
}

// isMissing is true of a link to nothing too.
func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}

// hasScript allows for the runtimes that add an ending themselves.
func hasScript(path string) bool {
	return slices.ContainsFunc([]string{"", ".js", ".ts"}, func(ending string) bool { return !isMissing(path + ending) })
}
