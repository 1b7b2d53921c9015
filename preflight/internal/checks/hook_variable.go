package checks

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/shell"
)

var anyVariable = lazy.Regexp(`\$\{?([A-Za-z_]\w*)`)

// pathFromVariable finds a program or script that cannot start, at a path that one of the job's variables gives.
func (r *commandReader) pathFromVariable(hook placedHook, _ []shell.Need) *diagnosis {
	if !r.OnMachine {
		return nil
	}
	place := hook.place(r.Input)
	place.Others = r.pathVariables(hook.line())
	if len(place.Others) == 0 {
		return nil
	}
	needs := shell.LineNeeds(hook.line(), place)
	fault := r.startFault(hook, needs)
	if fault == nil {
		fault = r.misreadScript(hook, needs)
	}
	if fault == nil {
		return nil
	}
	fault.certain = fault.certain && !r.mayChangeEnv() && !r.mayInstall()
	for name, value := range place.Others {
		// Claude does not let a repository replace every variable.
		fault.certain = fault.certain && (r.StartupEnv(name) == "" || r.StartupEnv(name) == value)
		// A variable's value is never shown.
		if len(filepath.Clean(value)) > 1 {
			fault.cure = strings.ReplaceAll(fault.cure, filepath.Clean(value), "$"+name)
		}
	}
	return fault
}

// pathVariables returns the job's variables that a line only reads, and that hold one plain path.
func (r *commandReader) pathVariables(line string) map[string]string {
	const maxVariables = 20
	variables := map[string]string{}
	for _, match := range anyVariable().FindAllStringSubmatch(line, maxVariables) {
		name := match[1]
		isSetAnew := strings.HasPrefix(name, "CLAUDE_") || slices.Contains([]string{"HOME", "PWD", "OLDPWD", "_"}, name)
		// A bare name is the sign of an assignment, a `read` or a `for`.
		if isSetAnew || strings.Contains(line, name+"=") || strings.Contains(line, " "+name) {
			continue
		}
		value := r.sessionEnv(name)
		if strings.Contains(value, "/") && !strings.ContainsAny(value, " \t\n*?[") {
			variables[name] = value
		}
	}
	return variables
}
