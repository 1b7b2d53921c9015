package probe

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Ruling is what became of one call in a rehearsal. [Signals.Cause] says why it was refused, if it was.
type Ruling struct {
	Signals
	// WasDispatched is true if claude let the call through to its tool.
	WasDispatched bool
	// Hooks are the PreToolUse commands that ran for the call.
	Hooks []HookRun
	// Mode is the permission mode that claude reported.
	Mode string
	// HasSandbox is true if the job has claude's sandbox. That cannot start in the jail, so the ruling
	// does not show what the sandbox would have approved.
	HasSandbox bool
	// HookWasKilled is true if a hook that could block or approve the call did not get to decide. In the jail a hook's
	// writes seem to work. One that reads them back, or needs anything else that is refused, is killed before it can
	// act on that.
	HookWasKilled bool
	// HookNeed is what that hook was about to do, such as "remove /a/b". It can hold a secret, and needs escaping.
	HookNeed string
	// HookTimedOut is true if such a hook ran into its own timeout, which the jail may have caused.
	HookTimedOut bool

	// text is the start of an error result.
	text string
}

// HookRun is how one hook ended.
type HookRun struct {
	ExitCode int
	// Stderr is the start of what the hook said, on one line. Escape it before printing.
	Stderr string
}

// exitBlocks is the exit code with which a hook stops a call.
const exitBlocks = 2

var (
	sandboxFailure = lazyPattern(`^Sandbox is \w+ but failed to initialize`)
	noSuchAgent    = lazyPattern(`^Agent type '[^']*' not found`)
)

// Blocks reports whether the hook's exit code stops the call.
func (h HookRun) Blocks() bool { return h.ExitCode == exitBlocks }

// FailsOpen reports whether the hook broke in a way that lets the call go on.
func (h HookRun) FailsOpen() bool { return h.ExitCode != 0 && !h.Blocks() }

// InputProblem returns claude's words if it rejected the call's input, which it does before it judges a call.
// They are never a tool's output.
func (r Ruling) InputProblem() string {
	if noSuchAgent().MatchString(r.text) {
		return oneLine(r.text)
	}
	text, isRejection := strings.CutPrefix(r.text, "<tool_use_error>")
	if !isRejection || r.WasDispatched {
		return ""
	}
	text = strings.TrimSuffix(text, "</tool_use_error>")
	// What follows can quote the string that an Edit looked for.
	text, _, _ = strings.Cut(text, "\nString: ")
	return oneLine(text)
}

// GuardWords returns what claude said of a hook's block, with the hook's command and message. Either can hold a secret.
func (r Ruling) GuardWords() string {
	if r.Cause() != CauseGuard {
		return ""
	}
	return oneLine(r.text)
}

// BlockedByFailure reports whether the call was stopped only since a hook broke whose onFailure is "block".
// The jail can be why it broke.
func (r Ruling) BlockedByFailure() bool {
	saysSo := r.Cause() == CauseGuard && strings.Contains(r.text, `blocking because onFailure is "block"`)
	return saysSo && !slices.ContainsFunc(r.Hooks, HookRun.Blocks)
}

func oneLine(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ToValidUTF8(text[:min(len(text), keptLineBytes)], "")
}

func (r Ruling) wantsReadFirst() bool {
	return strings.HasPrefix(r.InputProblem(), "File has not been read yet")
}

func (r Ruling) sandboxFailed() bool { return sandboxFailure().MatchString(r.text) }

// lazyPattern compiles on first use, so that a run without tests starts no slower.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
