package checks

import (
	"path/filepath"
	"slices"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

// commandJudge reads the commands of hooks, and the scripts that they start. It runs nothing.
type commandJudge struct {
	*Input
	// mayInstall reports whether a hook at the session's start looks as if it fetched or built something.
	mayInstall func() bool
	imagined   *hookSearch
}

func newCommandJudge(in *Input, hooks []placedHook) *commandJudge {
	mayInstall := sync.OnceValue(func() bool {
		search := newHookSearch(in, installs().FindString)
		return slices.ContainsFunc(hooks, func(hook placedHook) bool {
			return hook.Event == "SessionStart" && search.in(hook.Node) != ""
		})
	})
	return &commandJudge{Input: in, mayInstall: mayInstall, imagined: newHookSearch(in, imaginedVariable)}
}

// fault returns the gravest fault of a hook's command, or nil.
func (j *commandJudge) fault(hook settings.Hook) *hookFault {
	command := hook.Node.Get("command")
	if hook.Node.Get("type").Str() != "command" || command.Str() == "" || hook.Node.Get("shell").Str() == "powershell" {
		return nil
	}
	needs := shell.Needs(hook.Node, j.Place())
	for _, find := range []func(settings.Hook, []shell.Need) *hookFault{
		j.startFault, j.syntaxFault, j.imaginedInput, j.relativePath,
	} {
		fault := find(hook, needs)
		if fault != nil {
			fault.about = command
			return fault
		}
	}
	return nil
}

func (j *commandJudge) startFault(hook settings.Hook, needs []shell.Need) *hookFault {
	// The call that decides comes last, and matters most.
	for _, need := range slices.Backward(needs) {
		problem := j.splitProblem(need)
		if problem == nil {
			problem = j.programProblem(need.Call, j.sessionPath())
		}
		if problem == nil {
			continue
		}
		if !need.Decides || j.mayAppear(problem) {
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

// mayAppear reports whether what is missing may be there by the time that the hook runs.
func (j *commandJudge) mayAppear(problem *programProblem) bool {
	if problem.isOnPath {
		return j.mayChangeEnv() || j.mayInstall()
	}
	return problem.missingFile != "" && j.mayInstall() && j.IsGitIgnored(problem.missingFile)
}

// The exit statuses of a hook that fails at once.
const (
	statusUnknown = 0
	statusDeny    = 2
	cannotExecute = 127
)

// failure words what becomes of a hook that can only exit with this status.
func failure(hook settings.Hook, status int, problem, cure string) *hookFault {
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

func (j *commandJudge) splitProblem(need shell.Need) *programProblem {
	script := need.Script()
	if !j.OnMachine || script == "" || !slices.Contains(need.Split, script) {
		return nil
	}
	return &programProblem{
		text:     "its path has a space, and the shell cuts it there",
		cure:     `Quote the variable, as in "$CLAUDE_PROJECT_DIR".`,
		isScript: script != need.Words[0],
	}
}

func (j *commandJudge) syntaxFault(hook settings.Hook, _ []shell.Need) *hookFault {
	line := hook.Node.Get("command").Str()
	if hook.Node.Get("args") != nil {
		return nil
	}
	if shell.IsUnfinished(line) {
		return failure(hook, statusDeny, "its command is not valid shell", "Close the open quote, bracket or block.")
	}
	construct := shell.Bashism(line)
	if construct != "" && j.OnMachine && shell.IsDash() {
		return &hookFault{
			effect: "uses " + construct + ", which this machine's sh does not have",
			why:    "Claude hands a hook's command to /bin/sh, not to bash.",
			cure:   "Move the command into a script that starts with #!/bin/bash.",
		}
	}
	return nil
}

func (j *commandJudge) imaginedInput(hook settings.Hook, _ []shell.Need) *hookFault {
	name := j.imagined.in(hook.Node)
	if name == "" {
		return nil
	}
	return &hookFault{
		effect: "reads $" + name + ", which claude does not set",
		why:    "A hook gets the call as JSON on its standard input.",
		cure:   "Read it from there, as with `jq -r .tool_input.command`.",
	}
}

func (j *commandJudge) relativePath(hook settings.Hook, needs []shell.Need) *hookFault {
	isRelative := func(need shell.Need) bool {
		return need.Script() != "" && !filepath.IsAbs(need.Script()) && !need.Anchored
	}
	if !hook.IsGuard() || !slices.ContainsFunc(needs, isRelative) {
		return nil
	}
	if claudecode.IsTrue(j.variable("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", j.counts)) {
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
