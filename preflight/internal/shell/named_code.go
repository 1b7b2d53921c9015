package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	shellNames       = strings.Fields("sh bash zsh dash ksh")
	interpreterNames = strings.Fields(". source node tsx ts-node ruby perl php pwsh lua")
	inlineFlags      = strings.Fields("-c -e -p -E --eval -Command")
	dirFlags         = strings.Fields("-C --directory --cwd --prefix --project")
	// wrappers run the command that follows them.
	wrappers = strings.Fields("env exec command nohup nice time timeout sudo xargs")
	// runners find their code in a file or a package that the line does not name.
	runners = strings.Fields(`make just task npm npx pnpm pnpx yarn bun bunx deno uv uvx pipx poetry go cargo docker
		run-parts pre-commit pytest tox nox mvn gradle dotnet bundle rake composer mise`)
	movers = strings.Fields("cd pushd")
	// writers do not read the files that they are given.
	writers = strings.Fields("echo printf touch tee rm mkdir")
)

// program finds the code that a call runs.
func (n *namer) program(words []string) {
	name, rest := filepath.Base(words[0]), words[1:]
	if strings.ContainsAny(words[0], "/"+unknown) {
		n.code(words[0])
	}
	for _, dir := range filepath.SplitList(n.variables["PATH"]) {
		n.add(false, filepath.Join(dir, words[0]))
	}
	switch {
	case slices.Contains(movers, name) && len(rest) > 0:
		n.dir = n.path(rest[len(rest)-1])
	case name == "eval":
		n.line(strings.Join(rest, " "))
	case name == "find":
		action := slices.IndexFunc(rest, func(word string) bool { return word == "-exec" || word == "-execdir" })
		if action >= 0 && action+1 < len(rest) {
			n.program(strings.Split(strings.ReplaceAll(strings.Join(rest[action+1:], "\n"), "{}", unknown), "\n"))
		}
	case runsScripts(name):
		n.interpreter(name, rest)
	case slices.Contains(runners, name), slices.Contains(wrappers, name):
		if slices.Contains(runners, name) {
			n.Doubt = name + " decides what runs"
		}
		next := slices.IndexFunc(rest, isProgram)
		if next >= 0 {
			n.program(rest[next:])
		}
	}
}

func runsScripts(name string) bool {
	return slices.Contains(slices.Concat(shellNames, interpreterNames), name) || strings.HasPrefix(name, "python")
}

func hasShortFlag(word, letters string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, letters)
}

func isTextFlag(word string) bool { return hasShortFlag(word, "c") }

// isModuleFlag finds Python's -m, also behind the switches that take no value, as in -um.
func isModuleFlag(word string) bool {
	return hasShortFlag(word, "m") && strings.HasPrefix(strings.TrimLeft(word, "-BEIOPSsqu"), "m")
}

func isProgram(word string) bool {
	name := filepath.Base(word)
	isKnown := runsScripts(name) || slices.Contains(runners, name)
	return word != "." && !strings.Contains(word, "=") && (isKnown || strings.ContainsAny(word, "/"+unknown))
}

// moduleIn returns the module that Python's arguments name with -m, before any script.
func moduleIn(arguments []string) (module string, found bool) {
	for i, argument := range arguments {
		if isModuleFlag(argument) {
			_, rest, _ := strings.Cut(strings.Join(arguments[i:], " "), "m")
			module, _, _ = strings.Cut(strings.TrimSpace(rest), " ")
			return module, true
		}
		if strings.HasSuffix(argument, ".py") {
			break
		}
	}
	return "", false
}

// interpreter finds the code in an interpreter's arguments.
func (n *namer) interpreter(name string, arguments []string) {
	module, hasModule := moduleIn(arguments)
	if hasModule && strings.HasPrefix(name, "python") {
		n.module(module)
		return
	}
	isShell := slices.Contains(shellNames, name)
	for i, argument := range arguments {
		previous := arguments[max(0, i-1)]
		switch {
		case strings.HasPrefix(argument, "-"), isShell && hasShortFlag(previous, "oO"):
			continue
		case isShell && slices.ContainsFunc(arguments[:i], isTextFlag):
			n.line(argument)
		case !isShell && slices.Contains(inlineFlags, previous):
			n.Doubt = "its inline code can load more"
		default:
			n.code(argument)
			n.add(true, argument+".js", argument+"/index.js", argument+"/__main__.py")
		}
		return
	}
	n.Doubt, n.RunsText = name+" reads its code from its input", true
}

// module adds the files that `python -m` runs.
func (n *namer) module(name string) {
	if strings.Contains(name, unknown) {
		n.code(name)
	}
	for _, path := range append(filepath.SplitList(n.variables["PYTHONPATH"]), ".") {
		for part := range strings.SplitSeq(name, ".") {
			path = filepath.Join(path, part)
			n.add(true, path+"/__init__.py")
		}
		n.add(true, path+".py", path+"/__main__.py")
	}
}
