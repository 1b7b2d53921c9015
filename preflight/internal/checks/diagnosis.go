package checks

import (
	"strings"

	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

const oneProgramCure = `No shell reads this command: keep only the program in it, and put the rest in "args".`

// diagnosis says why a hook or an MCP server does not work.
type diagnosis struct {
	// effect follows its name, or the words "this guard".
	effect    string
	why, cure string
	// replacement is the text that would work, if there is one.
	replacement string
	// certain is true if it cannot do its work, and not by anybody's choice.
	certain bool
	// endsJob is true if the job then does nothing at all.
	endsJob bool
}

// The exit statuses of a call that fails at once.
const (
	statusUnknown = 0
	statusDeny    = 2
	cannotExecute = 127
)

// programProblem is why a hook's or a server's program cannot start.
type programProblem struct {
	text, cure string
	// status is how the call exits.
	status int
	// isOnPath is true if another PATH could cure it.
	isOnPath bool
	// isMissing is true if there is no such script.
	isMissing bool
	// missingFile is named from the checkout's root. It is empty unless a file inside the checkout is missing.
	missingFile string
}

// machine is where programs are looked for. An audit knows only the repository's files.
func (in *Input) machine(pathList string) shell.Machine {
	if !in.OnMachine {
		return shell.Machine{Only: in.Root}
	}
	return shell.Machine{PathList: pathList}
}

func lineEndCure(name string) string {
	return "Save " + name + " with LF line ends, and keep them with .gitattributes."
}

// programProblem returns nil unless the call certainly cannot start.
func (in *Input) programProblem(call shell.Call, pathList string) *programProblem {
	fault := in.machine(pathList).Fault(call)
	if fault == nil {
		return nil
	}
	name, program := secret.Hide(source.Name(in.Root, fault.Path)), secret.Hide(fault.Program)
	if fault.Flaw == shell.ShebangMissing && source.At(in.Root, fault.Path).IsLinkedOut() {
		program = "what it names"
	}
	problem := &programProblem{
		status: cannotExecute, isOnPath: fault.Program != "" && !strings.Contains(fault.Program, "/"),
	}
	switch fault.Flaw {
	case shell.NotOnPath:
		problem.text, problem.cure = "its program is not on PATH", "Install "+program+", or give its whole path."
		if strings.Contains(fault.Program, " ") {
			problem.cure, problem.isOnPath = oneProgramCure, false
		}
	case shell.Missing:
		problem.text, problem.cure = "its script is missing", "Add "+name+", or correct the path."
		problem.isMissing = true
		if fault.Path != call.Path(call.Words[0]) {
			problem.status = call.StatusWithoutScript()
		}
		if source.Within(in.Root, fault.Path) {
			problem.missingFile = source.Name(in.Root, fault.Path)
		}
		// A build or an install may yet make a file that git ignores.
		if !in.OnMachine && in.isGitIgnored(problem.missingFile) {
			return nil
		}
	case shell.NotExecutable:
		problem.text = "its script is not executable"
		problem.cure = "Run `chmod +x " + shell.Quote(name) + "`, and commit the mode."
	case shell.NoShebang:
		problem.text = "its script has no shebang"
		problem.cure = "No shell starts it, so make `#!` and its interpreter's path the very first bytes of " + name + "."
	case shell.CRLFOption:
		problem.status = statusUnknown // The interpreter starts, and each has its own for a bad option.
		fallthrough
	case shell.CRLFShebang:
		problem.text = "its script has a CRLF shebang"
		problem.cure = lineEndCure(name)
	case shell.ShebangOptions:
		problem.text = "its shebang gives env more than one word"
		problem.cure = "Start " + name + " with `#!/usr/bin/env -S`."
	case shell.ShebangMissing:
		problem.text = "the program in its shebang is missing"
		problem.cure = "Install " + program + ", or correct the first line of " + name + "."
	}
	return problem
}
