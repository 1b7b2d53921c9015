package checks

import (
	"cmp"
	"path/filepath"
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
	stopped := switches.stops(server)
	if stopped != nil {
		return stopped
	}
	node, variables := server.Node, &serverVariables{in: in}
	call := shell.Call{Dir: in.Dir, IsDirect: true}
	call.Words = variables.expandAll(commandOf(node))
	if call.RunsLine() {
		variables.unset = "" // The shell expands what claude leaves.
	}
	url := variables.expand(node.Get("url").Str())
	for _, value := range slices.Concat(node.Get("env").Members(), node.Get("headers").Members()) {
		variables.expand(value.Str())
	}
	pathList := cmp.Or(variables.expand(node.Get("env", "PATH").Str()), in.sessionEnv("PATH"))
	isLocal := cmp.Or(node.Get("type").Str(), "stdio") == "stdio"
	if isLocal && !isIndirect(call) {
		problem := cmp.Or(in.programProblem(call, pathList), lineProblem(in, node, call, pathList))
		if problem != nil {
			return &diagnosis{
				effect: serverCannotStart + problem.text, cure: serverCure(node, call, problem),
				certain: !problem.isOnPath || !in.mayChangeEnv(),
			}
		}
	}
	if !isLocal && lacksScheme(url) {
		return &diagnosis{
			effect: serverCannotStart + "its url has no scheme", cure: "Start it with one, such as https://.",
			certain: url == node.Get("url").Str() || !in.mayChangeEnv(),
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

// commandOf returns a server's command and arguments as they are written.
func commandOf(server *jsontree.Node) []string {
	return append([]string{server.Get("command").Str()}, stringsOf(server.Get("args"))...)
}

func stringsOf(list *jsontree.Node) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, item.Str())
	}
	return texts
}

// lineProblem judges the program in `sh -c LINE`, if that line is one plain command.
func lineProblem(in *Input, server *jsontree.Node, call shell.Call, pathList string) *programProblem {
	changesShell := server.Get("env", "HOME") != nil || server.Get("env", "BASH_ENV") != nil
	if !call.RunsLine() || shell.IsCompound(call.Words[2]) || changesShell || in.sessionEnv("BASH_ENV") != "" {
		return nil
	}
	needs := shell.LineNeeds(call.Words[2], in.Place())
	// The server's own env can give a variable another value than we know.
	if len(needs) != 1 || !needs[0].Decides || strings.Contains(call.Words[2], "$") && server.Get("env") != nil {
		return nil
	}
	problem := in.programProblem(needs[0].Call, pathList)
	if problem != nil {
		problem.cure = "Install or mend the program in the line after -c." // An argument is never shown.
	}
	return problem
}

// lacksScheme is false of a url that still holds a variable, and of an empty one, which switches a server off.
func lacksScheme(url string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(url)), ":")
	return url != "" && !strings.Contains(url, "${") && !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme)
}

// isIndirect reports whether the path of the call's program or script still holds a variable.
func isIndirect(call shell.Call) bool { return strings.Contains(call.Words[0]+call.Script(), "${") }

// serverCure names no file that comes from a variable, or from a command that has its arguments in it.
func serverCure(server *jsontree.Node, call shell.Call, problem *programProblem) string {
	written := commandOf(server)
	isWritten := func(word string) bool { return word == "" || slices.Contains(written, word) }
	switch {
	case strings.Contains(call.Words[0], " "):
		return oneProgramCure
	case strings.HasPrefix(call.Words[0], "~"), strings.HasPrefix(call.Script(), "~"):
		return "No shell reads the command: write ${HOME} for ~."
	case strings.Contains(call.Words[0]+call.Script(), "$"):
		return "No shell reads the command, and claude expands only ${VAR}: write the braces."
	case server.Get("cwd") != nil && problem.missingFile != "" && !filepath.IsAbs(call.Script()):
		return `Claude ignores "cwd": give the path from the directory that the job starts in.`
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
		case isSet || setting != nil || v.in.configSets(name):
			return v.in.StartupEnv(name)
		case hasFallback:
			return fallback
		}
		v.unset = cmp.Or(v.unset, settings.Shorten(name))
		return reference
	})
}

func (v *serverVariables) expandAll(texts []string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, v.expand(text))
	}
	return expanded
}
