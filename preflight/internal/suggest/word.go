package suggest

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// literal returns a word's value, unless the shell would have to expand something in it.
func literal(word *syntax.Word) (value string, isKnown bool) {
	isKnown = true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			isKnown = false
		}
		return isKnown
	})
	if !isKnown || strings.Contains(word.Lit(), "{") && word.Lit() != "{}" {
		return "", false
	}
	if strings.HasPrefix(word.Lit(), "~") {
		return word.Lit(), true
	}
	value, err := expand.Literal(&expand.Config{Env: expand.ListEnviron()}, word)
	return strings.ReplaceAll(value, `\`, ""), err == nil
}

func runsSubstitution(call *syntax.CallExpr) (found bool) {
	syntax.Walk(call, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			found = true
		}
		return !found
	})
	return found
}

var interpreters = strings.Fields(`sh ash bash dash zsh ksh csh tcsh fish pwsh busybox source python pypy ipython
	node nodejs deno bun tsx ts-node ruby irb perl php lua luajit Rscript osascript tclsh`)

// runsAnyCode is true if a rule for exactly these words would still run whatever is piped in or written inline.
// An interpreter is looked for in every word, since sudo, env, npx and their like can stand before it.
func runsAnyCode(words []string) bool {
	for i, word := range words {
		switch program := filepath.Base(word); {
		case program == "eval", program == "xargs", program == "parallel", program == "su":
			return true
		case word == "/dev/stdin", word == "-" && i > 0 && words[i-1] == "-f":
			return true
		case slices.Contains(interpreters, strings.TrimRight(program, "0123456789.")), i == 0 && program == ".":
			if !namesProgram(words[i+1:]) {
				return true
			}
		}
	}
	// These start a shell unless they are given a command, and their flags make that hard to tell.
	return slices.Contains([]string{"sudo", "doas", "ssh", "chroot", "nsenter", "unshare", "script"}, words[0])
}

// namesProgram reports whether an interpreter's arguments start with the script or the module that it is to run.
func namesProgram(args []string) bool {
	switch {
	case len(args) == 0, slices.Contains(args, ""), slices.Contains(args, "-"):
		return false
	case args[0] == "-m":
		return len(args) > 1 && !slices.Contains([]string{"code", "pdb", "asyncio"}, args[1])
	case args[0] == "--version":
		return len(args) == 1
	}
	isFlag := strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")
	path := "/" + filepath.Clean(args[0])
	return !isFlag && args[0] != "repl" && !strings.Contains(path, "/dev/") && !strings.Contains(path, "/proc/")
}
