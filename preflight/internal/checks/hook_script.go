package checks

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

// misreadScript finds a script that starts, but that a shell does not read as it was meant.
func (r *commandReader) misreadScript(hook placedHook, needs []shell.Need) *diagnosis {
	for _, need := range slices.Backward(needs) {
		misreading := r.machine("").Misreading(need.Call)
		if misreading == nil {
			continue
		}
		name := secret.Hide(source.Name(r.Root, need.Path(need.Script())))
		var problem, cure string
		switch misreading.Flaw {
		case shell.CRLFScript:
			problem, cure = "its script has CRLF line ends", lineEndCure(name)
		case shell.MarkedShebang:
			problem = "a byte order mark hides its script's shebang, so sh runs it"
			cure = "Save " + name + " as UTF-8 without that mark."
		default:
			problem = "its script has no shebang, so sh runs it"
			cure = "Make `#!` and its interpreter's path the very first bytes of " + name + "."
		}
		if !misreading.IsFatal || !need.Decides {
			return &diagnosis{effect: "may not work: " + problem, cure: cure}
		}
		// A syntax error is a 2, but zsh has another status, and an option such as -e can end the script sooner.
		if filepath.Base(need.Words[0]) == "zsh" || slices.Index(need.Words, need.Script()) > 1 {
			return failure(hook, statusUnknown, problem, cure)
		}
		return failure(hook, statusDeny, problem, cure)
	}
	return nil
}

// unexpandedCure is for a missing script whose path still holds what was meant to be expanded. Otherwise it is "".
func unexpandedCure(call shell.Call) string {
	script := call.Script()
	switch {
	case !strings.Contains(script, "$") && !strings.Contains(script, "%CLAUDE_") && !strings.HasPrefix(script, "~/"):
		return ""
	case call.IsDirect:
		return `With "args" no shell reads the path. Start it with ${CLAUDE_PROJECT_DIR}, braces and all.`
	case strings.HasPrefix(script, "~/"):
		return `The shell does not expand a ~ in quotes. Write "$HOME".`
	}
	return `The shell takes this path as it stands. Put the variable in double quotes, as in "$CLAUDE_PROJECT_DIR".`
}
