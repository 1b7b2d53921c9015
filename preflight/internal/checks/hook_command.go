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
		search := newHookSearch(in, installs.FindString)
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
		if fault := find(hook, needs); fault != nil {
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
		fault := failure(hook, problem.text, need.Decides && problem.isScript && need.ExitsWith2())
		fault.cure = problem.cure
		fault.certain = need.Decides && (!j.mayInstall() || !problem.isInstallable())
		if !fault.certain && hook.IsGuard() {
			fault.effect = "may fail open: " + problem.text
		}
		return fault
	}
	return nil
}

// failure words what becomes of a hook that fails at once.
func failure(hook settings.Hook, problem string, exitsWith2 bool) *hookFault {
	const blocks = "It then exits with 2, which means deny."
	switch {
	case exitsWith2 && hook.IsGuard():
		return &hookFault{effect: "blocks every call: " + problem, why: blocks}
	case exitsWith2 && hook.Event == "UserPromptSubmit" && hook.Node.Get("async") == nil:
		return &hookFault{effect: "blocks the job's prompt: " + problem, why: blocks, endsJob: true}
	case hook.IsGuard():
		return &hookFault{effect: "fails open: " + problem, why: "A hook that cannot start blocks nothing."}
	}
	return &hookFault{effect: "cannot run: " + problem}
}

func (j *commandJudge) splitProblem(need shell.Need) *programProblem {
	script := need.Script()
	if !j.OnMachine || script == "" || !slices.Contains(need.Split, script) {
		return nil
	}
	return &programProblem{
		text: "its path has a space, and the shell cuts it there", cure: `Quote the variable, as in "$CLAUDE_PROJECT_DIR".`,
		isScript: script != need.Words[0], isInstallable: func() bool { return false },
	}
}

func (j *commandJudge) syntaxFault(hook settings.Hook, _ []shell.Need) *hookFault {
	line := hook.Node.Get("command").Str()
	if hook.Node.Get("args") != nil {
		return nil
	}
	if shell.IsUnfinished(line) {
		fault := failure(hook, "its command is not valid shell", true)
		fault.cure, fault.certain = "Close the open quote, bracket or block.", true
		return fault
	}
	if construct := shell.Bashism(line); construct != "" && j.OnMachine && shell.IsDash() {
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
