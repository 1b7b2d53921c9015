package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/shell"
)

// missingPowerShell finds a hook for PowerShell on a machine that has none.
func (r *commandReader) missingPowerShell(hook placedHook) *diagnosis {
	pathList := r.sessionEnv("PATH") + ":" + r.Getenv("PATH")
	isThere := func(program string) bool {
		return r.programProblem(shell.Call{Words: []string{program}, Dir: r.Dir}, pathList) == nil
	}
	if isThere("pwsh") || isThere("powershell") {
		return nil
	}
	fault := failure(hook, cannotExecute, "PowerShell is not on PATH", `Install pwsh, or write the hook for sh.`)
	// People often repeat a hook for Windows, and nothing is lost with that copy.
	hasTwin := slices.ContainsFunc(r.hooks, func(other placedHook) bool {
		return other.IsGuard() && !other.isPowerShell()
	})
	isForWindows := hook.Matcher.Str() == "PowerShell" || strings.HasPrefix(hook.Node.Get("if").Str(), "PowerShell")
	fault.certain = !hasTwin && !isForWindows && !r.mayChangeEnv() && !r.mayInstall()
	return fault
}

// findBrokenPrefix finds a shell prefix that cannot start. It is one finding, among the guards' if it costs a guard.
func findBrokenPrefix(in *Input, guards bool) []finding.Finding {
	const name = claudecode.ShellPrefixVariable
	prefix := in.sessionEnv(name)
	if prefix == "" || !in.OnMachine {
		return nil
	}
	program, _, _ := strings.Cut(prefix, " -")
	needs := shell.LineNeeds(shell.Quote(program)+" command", in.Place())
	if len(needs) == 0 {
		return nil
	}
	problem := in.programProblem(shell.Call{Words: []string{program}, Dir: in.Dir}, in.sessionEnv("PATH"))
	costsGuard := slices.ContainsFunc(append(in.declaredHooks(), in.pluginHooks()...), func(hook placedHook) bool {
		return hook.IsGuard() && hook.line() != "" && !hook.isPowerShell()
	})
	if problem == nil || costsGuard != guards {
		return nil
	}
	mayBeSetAnew := in.hasOtherCommand() || in.Command.Package != ""
	f := finding.Finding{
		Severity: errorIf(costsGuard && !mayBeSetAnew), Subject: name,
		Message: name + " cannot start: " + problem.text,
		Why:     "Claude starts hooks and Bash commands through it, so they all fail, and no such guard blocks a call.",
		Cure:    "Set it to the path of a program that starts, or unset it.",
	}
	file, node := in.Setting("env." + name)
	if node != nil {
		f.Location = file.Locate(node.KeySpan)
	}
	return []finding.Finding{f}
}
