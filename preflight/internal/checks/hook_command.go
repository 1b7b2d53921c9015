package checks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/shell"
)

// commandReader reads the commands of hooks, and the scripts that they start. It runs nothing.
type commandReader struct {
	*Input
	hooks []placedHook
	// mayInstall reports whether a hook at the session's start looks as if it fetched or built something.
	mayInstall func() bool
	// imagined returns a variable that the hook reads and claude does not set.
	imagined func(placedHook) string
}

var installs = lazy.Regexp(`(?i)install|\b(?:setup|bootstrap|build|make|uv +sync|p?npm +c?i)\b`)

func newCommandReader(in *Input, hooks []placedHook) *commandReader {
	mayInstall := sync.OnceValue(func() bool {
		search := in.hookSearch(installs().FindString)
		return slices.ContainsFunc(hooks, func(hook placedHook) bool {
			return hook.Event == "SessionStart" && search(hook) != ""
		})
	})
	return &commandReader{Input: in, hooks: hooks, mayInstall: mayInstall, imagined: in.hookSearch(imaginedVariable)}
}

// fault returns the gravest fault of a hook's command, or nil.
func (r *commandReader) fault(hook placedHook) *diagnosis {
	isCommand := hook.Node.Get("type").Str() == "command" && hook.Node.Get("command").Str() != ""
	if !isCommand {
		return nil
	}
	if hook.isPowerShell() {
		return r.missingPowerShell(hook)
	}
	needs := shell.Needs(hook.Node, hook.place(r.Input))
	for _, find := range []func(placedHook, []shell.Need) *diagnosis{
		r.startFault, r.unsetPath, r.pathFromVariable, r.syntaxFault, r.misreadScript,
		r.imaginedInput, r.relativePath, r.hushedFault,
	} {
		fault := find(hook, needs)
		if fault != nil {
			return fault
		}
	}
	return nil
}

func (r *commandReader) startFault(hook placedHook, needs []shell.Need) *diagnosis {
	// The call that decides comes last, and matters most.
	for _, need := range slices.Backward(needs) {
		problem := r.needProblem(need)
		switch {
		case problem == nil:
			continue
		case slices.Contains(notifiers, need.Words[0]):
			return &diagnosis{effect: "cannot notify: " + problem.text, cure: problem.cure}
		case !need.Decides || r.mayAppear(hook, problem):
			return &diagnosis{effect: "may not work: " + problem.text, cure: problem.cure}
		}
		return failure(hook, problem.status, problem.text, problem.cure)
	}
	return nil
}

func (r *commandReader) needProblem(need shell.Need) *programProblem {
	script := need.Script()
	if !r.OnMachine || script == "" || !slices.Contains(need.Split, script) {
		problem := r.programProblem(need.Call, r.sessionEnv("PATH"))
		if problem != nil && problem.isMissing {
			problem.cure = cmp.Or(unexpandedCure(need.Call), problem.cure)
		}
		return problem
	}
	problem := &programProblem{
		text:   "its path has a space, and the shell cuts it there",
		cure:   `Quote the variable, as in "$CLAUDE_PROJECT_DIR".`,
		status: cannotExecute,
	}
	if script != need.Words[0] {
		problem.status = need.StatusWithoutScript()
	}
	return problem
}

// hush finds the ending of a line that turns every failure into a success.
var hush = lazy.Regexp(`\|\|\s*(?:true|:|exit 0)[\s;]*$`)

// hushedFault finds a guard that cannot start, behind `|| true`. It may be meant as optional, so that is not certain.
func (r *commandReader) hushedFault(hook placedHook, _ []shell.Need) *diagnosis {
	line := hook.line()
	if !hook.IsGuard() || !strings.Contains(line, "||") || !hush().MatchString(line) {
		return nil
	}
	needs := shell.LineNeeds(hush().ReplaceAllString(line, ""), hook.place(r.Input))
	for i := range needs {
		needs[i].Decides = false
	}
	return r.startFault(hook, needs)
}

// mayAppear reports whether what is missing may be there by the time that the hook runs.
func (r *commandReader) mayAppear(hook placedHook, problem *programProblem) bool {
	switch {
	case hook.plugin.Dir != "" && r.mayInstall():
		return true
	case problem.isOnPath:
		return r.mayChangeEnv() || r.mayInstall()
	}
	return problem.missingFile != "" && r.mayInstall() && r.isGitIgnored(problem.missingFile)
}

// notifiers play a sound or show a message. A hook that is one of them guards nothing, whatever its event.
var notifiers = strings.Fields("afplay aplay paplay say espeak osascript terminal-notifier notify-send")

// pathVariable finds the variable in $TOOLS/guard and in "${TOOLS}"/guard.
var pathVariable = lazy.Regexp(`(?:^|[\s"'])(\$[A-Z_]+|\$\{[A-Z_]+\})"?/`)

// unsetPath finds a program or script that is not there because the variable that starts its path is not set.
func (r *commandReader) unsetPath(hook placedHook, _ []shell.Need) *diagnosis {
	line := hook.line()
	match := pathVariable().FindStringSubmatch(line)
	if match == nil || !r.OnMachine {
		return nil
	}
	name := strings.Trim(match[1], "${}")
	isGiven := slices.Contains([]string{"CLAUDE_PROJECT_DIR", "HOME", "PWD", "OLDPWD"}, name) ||
		hook.plugin.Dir != "" && strings.HasPrefix(name, "CLAUDE_")
	isAssigned := strings.Contains(line, name+"=") || strings.Contains(line, name+":=")
	if isGiven || isAssigned || r.sessionEnv(name) != "" || r.StartupEnv(name) != "" {
		return nil
	}
	without := strings.Replace(line, match[0], strings.Replace(match[0], match[1], "", 1), 1)
	fault := r.startFault(hook, shell.LineNeeds(without, hook.place(r.Input)))
	if fault == nil {
		return nil
	}
	return &diagnosis{
		effect:  "cannot run: its path starts with $" + name + ", which is not set",
		cure:    `Set it for the job, or start the path with "$CLAUDE_PROJECT_DIR".`,
		certain: fault.certain && !r.mayChangeEnv(),
	}
}

// failure words what becomes of a hook that can only exit with this status.
func failure(hook placedHook, status int, problem, cure string) *diagnosis {
	const denies = "It then exits with 2, which means deny."
	fault := &diagnosis{effect: "cannot run: " + problem, cure: cure, certain: true}
	switch {
	case status == statusDeny && hook.IsGuard():
		fault.effect, fault.why = "blocks every call: "+problem, denies
	case status == statusDeny && hook.Event == "UserPromptSubmit" && hook.Node.Get("async") == nil:
		fault.effect, fault.why, fault.endsJob = "blocks the job's prompt: "+problem, denies, true
	case status != statusUnknown && hook.IsGuard():
		fault.effect, fault.why = "fails open: "+problem, "A hook that cannot start blocks nothing."
	}
	return fault
}

func (r *commandReader) syntaxFault(hook placedHook, _ []shell.Need) *diagnosis {
	line := hook.line()
	if shell.IsUnfinished(line) {
		return failure(hook, statusDeny, "its command is not valid shell", "Close the open quote, bracket or block.")
	}
	construct := shell.Bashism(line)
	if construct != "" && r.OnMachine && shell.IsDash() {
		return &diagnosis{
			effect: "uses " + construct + ", which this machine's sh does not have",
			why:    "Claude hands a hook's command to /bin/sh, not to bash.",
			cure:   "Move the command into a script that starts with #!/bin/bash.",
		}
	}
	return nil
}

func (r *commandReader) imaginedInput(hook placedHook, _ []shell.Need) *diagnosis {
	name := r.imagined(hook)
	if name == "" {
		return nil
	}
	return &diagnosis{
		effect: "reads $" + name + ", which claude does not set",
		why:    "A hook gets the call as JSON on its standard input.",
		cure:   "Read it from there, as with `jq -r .tool_input.command`.",
	}
}

var readsStandardInput = lazy.Regexp(`stdin|\$\(cat\b|\bread\s+-|(?:^|[(;&\n])\s*jq\s`)

// imaginedVariable returns a variable that text reads and claude does not set.
// A hook that also reads its standard input has the variable only as a fallback, or in a comment.
func imaginedVariable(text string) string {
	for _, name := range claudecode.ImaginedHookVariables {
		if strings.Contains(text, name) && !strings.Contains(text, name+"=") && !readsStandardInput().MatchString(text) {
			return name
		}
	}
	return ""
}

func (r *commandReader) relativePath(hook placedHook, needs []shell.Need) *diagnosis {
	isRelative := func(need shell.Need) bool {
		script := need.Script()
		_, err := os.Stat(need.Path(script))
		isFromPath := err != nil && !strings.Contains(script, "/") // Bash looks there too.
		return script != "" && !filepath.IsAbs(script) && !need.Anchored && !isFromPath
	}
	if !hook.IsGuard() || !slices.ContainsFunc(needs, isRelative) {
		return nil
	}
	if claudecode.IsTrue(r.sessionEnv(claudecode.KeepDirVariable)) {
		return nil
	}
	anchor := `"$CLAUDE_PROJECT_DIR"/`
	if hook.line() == "" {
		anchor = "${CLAUDE_PROJECT_DIR}/"
	}
	return &diagnosis{
		effect: "works only until the model runs cd: its path is relative",
		why:    "A hook starts in the session's current directory.", cure: "Start the path with " + anchor + ".",
	}
}
