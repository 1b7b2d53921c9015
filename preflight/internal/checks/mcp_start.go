package checks

import (
	"cmp"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

const serverCannotStart = "cannot start: "

// SkipsServer reports whether claude is certain to skip a server's definition.
func SkipsServer(server project.Server) bool {
	fault := shapeFault(server)
	return fault != nil && fault.certain
}

// shapeFault says why claude skips a server's definition.
func shapeFault(server project.Server) *diagnosis {
	node := server.Node
	skipped := func(problem, cure string) *diagnosis {
		return &diagnosis{effect: serverCannotStart + problem, cure: cure, certain: true}
	}
	kind := cmp.Or(node.Get("type").Str(), "stdio")
	isRemote := slices.Contains(claudecode.RemoteServerTypes, kind)
	switch {
	case slices.Contains(claudecode.ReservedServerNames, server.Name):
		return &diagnosis{effect: serverCannotStart + "its name is reserved for one of claude's own", cure: "Rename it."}
	case kind != "stdio" && !isRemote, isOtherThan(node.Get("type"), jsontree.String):
		return &diagnosis{effect: "has a type that we do not know", cure: `Use "stdio", "http", "sse" or "ws".`}
	case isOtherThan(node.Get("timeout"), jsontree.Number):
		return skipped("its timeout is not a number", "Give it in milliseconds, without quotes.")
	case isRemote && node.Get("url").Str() == "":
		return skipped("it has no url", `Give it a "url".`)
	case isRemote && !holdsStrings(node.Get("headers"), jsontree.Object):
		return skipped("its headers are not an object of strings", "Quote each value.")
	case isRemote:
		return nil
	case node.Get("command").Str() == "" && node.Get("url") != nil:
		return skipped("it has a url but no type", `Add "type": "http".`)
	case node.Get("command").Str() == "":
		return skipped("it has no command", `Give it a "command" that is a string, and put the rest in "args".`)
	case !holdsStrings(node.Get("args"), jsontree.Array):
		return skipped("its args are not a list of strings", "Make them one.")
	case !holdsStrings(node.Get("env"), jsontree.Object):
		return skipped("its env is not an object of strings", "Quote each value.")
	}
	return nil
}

// runFault says why a server whose definition claude accepts does not work.
func runFault(in *Input, server project.Server, switches serverSwitches) *diagnosis {
	stopped := switches.stops(server.Name)
	if stopped != nil {
		return stopped
	}
	node, variables := server.Node, &serverVariables{in: in}
	call := shell.Call{Dir: in.Dir, IsDirect: true}
	written := []string{node.Get("command").Str()}
	for _, argument := range node.Get("args").Items() {
		written = append(written, argument.Str())
	}
	for _, word := range written {
		call.Words = append(call.Words, variables.expand(word))
	}
	if call.RunsLine() {
		variables.unset = "" // The shell expands what claude leaves.
	}
	variables.expand(node.Get("url").Str())
	for _, value := range slices.Concat(node.Get("env").Members(), node.Get("headers").Members()) {
		variables.expand(value.Str())
	}
	pathList := cmp.Or(variables.expand(node.Get("env", "PATH").Str()), in.sessionEnv("PATH"))
	isLocal := cmp.Or(node.Get("type").Str(), "stdio") == "stdio"
	if isLocal && !isIndirect(call) {
		problem := in.programProblem(call, pathList)
		if problem != nil {
			return &diagnosis{
				effect: serverCannotStart + problem.text, cure: serverCure(written, call, problem),
				certain: !problem.isOnPath || !in.mayChangeEnv(),
			}
		}
	}
	if variables.unset == "" {
		return nil
	}
	fault := &diagnosis{
		effect: "gets ${" + variables.unset + "} as literal text: the variable is not set",
		cure:   "Set it for the job, or give a default, as in ${" + variables.unset + ":-…}.",
	}
	_, late := in.Setting("env." + variables.unset)
	if late != nil {
		fault.why = "The env in a repository's settings comes too late for this."
	}
	if isLocal && isIndirect(call) {
		fault.effect, fault.certain = serverCannotStart+"its path holds an unset variable", !in.mayChangeEnv()
	}
	return fault
}

// isIndirect reports whether the path of the call's program or script still holds a variable.
func isIndirect(call shell.Call) bool { return strings.Contains(call.Words[0]+call.Script(), "${") }

// serverCure names no file that comes from a variable, or from a command that has its arguments in it.
func serverCure(written []string, call shell.Call, problem *programProblem) string {
	isWritten := func(word string) bool { return word == "" || slices.Contains(written, word) }
	switch {
	case strings.Contains(call.Words[0], " "):
		return oneProgramCure
	case strings.HasPrefix(call.Words[0], "~"), strings.HasPrefix(call.Script(), "~"):
		return "No shell reads the command: write ${HOME} for ~."
	case !isWritten(call.Words[0]) || !isWritten(call.Script()):
		return "Correct the path, or the variable in it."
	}
	return problem.cure
}

var variableReference = lazy.Regexp(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// serverVariables expands a server's values as claude does, and keeps the first name that is not set.
type serverVariables struct {
	in    *Input
	unset string
}

// expand leaves a reference in place if it is unset, and in an audit, which does not know the job's variables.
func (v *serverVariables) expand(text string) string {
	if !v.in.OnMachine {
		return text
	}
	return variableReference().ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference[2:len(reference)-1], ":-")
		_, isSet := v.in.LookupEnv(name)
		_, setting := v.in.settingOutsideRepository("env." + name)
		switch {
		case isSet || setting != nil:
			return v.in.StartupEnv(name)
		case hasFallback:
			return fallback
		}
		v.unset = cmp.Or(v.unset, settings.Shorten(name))
		return reference
	})
}
