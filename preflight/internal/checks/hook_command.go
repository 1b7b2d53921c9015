package checks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/shell"
)

// commandReader reads the commands of hooks, and the scripts that they start. It runs nothing.
type commandReader struct {
	*Input
	// mayInstall reports whether a hook at the session's start looks as if it fetched or built something.
	mayInstall func() bool
	imagined   *hookSearch
}

func newCommandReader(in *Input, hooks []placedHook) *commandReader {
	mayInstall := sync.OnceValue(func() bool {
		search := newHookSearch(in, installs().FindString)
		return slices.ContainsFunc(hooks, func(hook placedHook) bool {
			return hook.Event == "SessionStart" && search.in(hook) != ""
		})
	})
	return &commandReader{Input: in, mayInstall: mayInstall, imagined: newHookSearch(in, imaginedVariable)}
}

// fault returns the gravest fault of a hook's command, or nil.
func (r *commandReader) fault(hook placedHook) *hookFault {
	command := hook.Node.Get("command")
	if hook.Node.Get("type").Str() != "command" || command.Str() == "" || hook.Node.Get("shell").Str() == "powershell" {
		return nil
	}
	needs := shell.Needs(hook.Node, hook.place(r.Input))
	for _, find := range []func(placedHook, []shell.Need) *hookFault{
		r.startFault, r.unsetPath, r.syntaxFault, r.imaginedInput, r.relativePath, r.hushedFault,
	} {
		fault := find(hook, needs)
		if fault != nil {
			fault.about = command
			return fault
		}
	}
	return nil
}

func (r *commandReader) startFault(hook placedHook, needs []shell.Need) *hookFault {
	// The call that decides comes last, and matters most.
	for _, need := range slices.Backward(needs) {
		problem := r.splitProblem(need)
		if problem == nil {
			problem = r.programProblem(need.Call, r.sessionPath())
		}
		if problem == nil {
			continue
		}
		if slices.Contains(notifiers, need.Words[0]) {
			return &hookFault{effect: "cannot notify: " + problem.text, cure: problem.cure}
		}
		if !need.Decides || r.mayAppear(hook, problem) {
			return &hookFault{effect: "may not work: " + problem.text, cure: problem.cure}
		}
		status := cannotExecute
		if problem.isScript {
			status = need.StatusWithoutScript()
		}
		return failure(hook, status, problem.text, problem.cure)
	}
	return nil
}

// hush finds the ending of a line that turns every failure into a success.
var hush = lazyPattern(`\|\|\s*(?:true|:|exit 0)[\s;]*$`)

// hushedFault finds a guard that cannot start, behind `|| true`. It may be meant as optional, so that is not certain.
func (r *commandReader) hushedFault(hook placedHook, _ []shell.Need) *hookFault {
	line := hook.Node.Get("command").Str()
	if !hook.IsGuard() || hook.Node.Get("args") != nil || !hush().MatchString(line) {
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
	return problem.missingFile != "" && r.mayInstall() && r.IsGitIgnored(problem.missingFile)
}

// notifiers play a sound or show a message. A hook that is one of them guards nothing, whatever its event.
var notifiers = strings.Fields("afplay aplay paplay say espeak osascript terminal-notifier notify-send")

// pathVariable finds the variable in $TOOLS/guard and in "${TOOLS}"/guard.
var pathVariable = lazyPattern(`(?:^|[\s"'])(\$[A-Z_]+|\$\{[A-Z_]+\})"?/`)

// unsetPath finds a program or script that is not there because the variable that starts its path is not set.
func (r *commandReader) unsetPath(hook placedHook, _ []shell.Need) *hookFault {
	line := hook.Node.Get("command").Str()
	match := pathVariable().FindStringSubmatch(line)
	if match == nil || !r.OnMachine || hook.Node.Get("args") != nil {
		return nil
	}
	name := strings.Trim(match[1], "${}")
	isGiven := slices.Contains([]string{"CLAUDE_PROJECT_DIR", "HOME", "PWD", "OLDPWD"}, name) ||
		hook.plugin.Dir != "" && strings.HasPrefix(name, "CLAUDE_")
	isAssigned := strings.Contains(line, name+"=") || strings.Contains(line, name+":=")
	if isGiven || isAssigned || r.variable(name, r.counts) != "" || r.StartupEnv(name) != "" {
		return nil
	}
	without := strings.Replace(line, match[0], strings.Replace(match[0], match[1], "", 1), 1)
	fault := r.startFault(hook, shell.LineNeeds(without, hook.place(r.Input)))
	if fault == nil {
		return nil
	}
	return &hookFault{
		effect:  "cannot run: its path starts with $" + name + ", which is not set",
		cure:    `Set it for the job, or start the path with "$CLAUDE_PROJECT_DIR".`,
		certain: fault.certain && !r.mayChangeEnv(),
	}
}

// The exit statuses of a hook that fails at once.
const (
	statusUnknown = 0
	statusDeny    = 2
	cannotExecute = 127
)

// failure words what becomes of a hook that can only exit with this status.
func failure(hook placedHook, status int, problem, cure string) *hookFault {
	const denies = "It then exits with 2, which means deny."
	fault := &hookFault{effect: "cannot run: " + problem, cure: cure, certain: true}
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

func (r *commandReader) splitProblem(need shell.Need) *programProblem {
	script := need.Script()
	if !r.OnMachine || script == "" || !slices.Contains(need.Split, script) {
		return nil
	}
	return &programProblem{
		text:     "its path has a space, and the shell cuts it there",
		cure:     `Quote the variable, as in "$CLAUDE_PROJECT_DIR".`,
		isScript: script != need.Words[0],
	}
}

func (r *commandReader) syntaxFault(hook placedHook, _ []shell.Need) *hookFault {
	line := hook.Node.Get("command").Str()
	if hook.Node.Get("args") != nil {
		return nil
	}
	if shell.IsUnfinished(line) {
		return failure(hook, statusDeny, "its command is not valid shell", "Close the open quote, bracket or block.")
	}
	construct := shell.Bashism(line)
	if construct != "" && r.OnMachine && shell.IsDash() {
		return &hookFault{
			effect: "uses " + construct + ", which this machine's sh does not have",
			why:    "Claude hands a hook's command to /bin/sh, not to bash.",
			cure:   "Move the command into a script that starts with #!/bin/bash.",
		}
	}
	return nil
}

func (r *commandReader) imaginedInput(hook placedHook, _ []shell.Need) *hookFault {
	name := r.imagined.in(hook)
	if name == "" {
		return nil
	}
	return &hookFault{
		effect: "reads $" + name + ", which claude does not set",
		why:    "A hook gets the call as JSON on its standard input.",
		cure:   "Read it from there, as with `jq -r .tool_input.command`.",
	}
}

func (r *commandReader) relativePath(hook placedHook, needs []shell.Need) *hookFault {
	isRelative := func(need shell.Need) bool {
		script := need.Script()
		_, err := os.Stat(need.Path(script))
		isFromPath := err != nil && !strings.Contains(script, "/") // Bash looks there too.
		return script != "" && !filepath.IsAbs(script) && !need.Anchored && !isFromPath
	}
	if !hook.IsGuard() || !slices.ContainsFunc(needs, isRelative) {
		return nil
	}
	if claudecode.IsTrue(r.variable("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", r.counts)) {
		return nil
	}
	anchor := `"$CLAUDE_PROJECT_DIR"/`
	if hook.Node.Get("args") != nil {
		anchor = "${CLAUDE_PROJECT_DIR}/"
	}
	return &hookFault{
		effect: "works only until the model runs cd: its path is relative",
		why:    "A hook starts in the session's current directory.", cure: "Start the path with " + anchor + ".",
	}
}
