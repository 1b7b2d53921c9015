package checks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

var hookFailsOpen = Check{
	ID:  "hook-fails-open",
	Doc: "A PreToolUse hook cannot run or cannot match, and the call goes ahead",
	Run: func(p *Pass) {
		for _, account := range p.loaded() {
			for _, hook := range account.Hooks {
				if hook.IsGuard() {
					p.judgeMatcher(account.File, hook.Matcher)
					p.judgeScript(account.File, hook.Node)
				}
			}
		}
	},
}

// opensWithoutScript says, for an interpreter, whether it fails open when its script is missing.
// The others exit with 2, which blocks the call.
var opensWithoutScript = map[string]bool{"bash": true, "node": true, "python": false, "python3": false}

func (p *Pass) judgeScript(file *settings.File, hook *jsontree.Node) {
	command := shell.Handler(hook, p.Place())
	if hook.Get("type").Str() != "command" || hook.Get("shell").Str() == "powershell" || !command.Alone {
		return
	}
	call := command.Calls[0]
	script := call.Words[0]
	opens, interpreted := opensWithoutScript[filepath.Base(script)]
	if interpreted && len(call.Words) > 1 && !strings.HasPrefix(call.Words[1], "-") {
		script = call.Words[1]
	} else if interpreted || !strings.Contains(script, "/") {
		return
	}
	path := call.Path(script)
	name := source.Name(p.Root, path)
	if script == "" || !p.OnMachine && !source.Within(p.Root, path) {
		return
	}
	problem, cure := scriptFault(path, name, interpreted)
	// A build or an install may yet make a file that git ignores.
	if problem == "" || !p.OnMachine && problem == missing && p.isIgnored(name) {
		return
	}
	f := finding.Finding{
		Severity: finding.Error, Location: file.Locate(hook.Get("command").Span), Subject: hook.Get("command").Str(),
		Message: "this guard fails open: its script " + problem, Fix: "A hook that cannot start blocks nothing. " + cure,
	}
	if interpreted && !opens {
		f.Severity, f.Message = finding.Warning, "this guard blocks every call: its script "+problem
		f.Fix = "Python then exits with 2, which means deny. " + cure
	}
	p.report(hook, f)
}

const (
	missing       = "is missing"
	maxGitLookups = 20
)

func (p *Pass) isIgnored(name string) bool {
	p.gitLookups++
	return p.gitLookups <= maxGitLookups && p.Git.Ignores(p.ctx, name)
}

func scriptFault(path, name string, interpreted bool) (problem, cure string) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(path + ".js"); err == nil && interpreted {
			return "", "" // Node adds the ending itself.
		}
		return missing, "Add " + name + ", or correct the path."
	}
	if interpreted {
		return "", ""
	}
	if unix.Access(path, unix.X_OK) != nil {
		return "is not executable", "Run `chmod +x " + shell.Quote(name) + "`, and commit the mode."
	}
	script, _, err := source.Open(path)
	if err != nil {
		return "", ""
	}
	defer script.Close()
	start := make([]byte, 256)
	n, _ := script.Read(start)
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	// With an option after it, the interpreter's name is intact.
	if strings.HasPrefix(line, "#!") && strings.HasSuffix(line, "\r") && !strings.Contains(line, " -") {
		return "has a CRLF shebang", "Save " + name + " with LF line ends, and keep them with .gitattributes."
	}
	return "", ""
}
