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
	Find: func(in *Input) (found []finding.Finding) {
		judged := map[*jsontree.Node]bool{}
		for _, account := range in.Loaded() {
			for _, hook := range account.Hooks {
				if !hook.IsGuard() {
					continue
				}
				if !judged[hook.Matcher] {
					found = append(found, judgeMatcher(account.File, hook.Matcher)...)
				}
				judged[hook.Matcher] = true
				found = append(found, judgeScript(in, account.File, hook.Node)...)
			}
		}
		return found
	},
}

// opensWithoutScript says, for an interpreter, whether it fails open when its script is missing.
// The others exit with 2, which blocks the call.
var opensWithoutScript = map[string]bool{"bash": true, "node": true, "python": false, "python3": false}

func judgeScript(p *Input, file *settings.File, hook *jsontree.Node) []finding.Finding {
	command := shell.Handler(hook, p.Place())
	if hook.Get("type").Str() != "command" || hook.Get("shell").Str() == "powershell" || !command.Alone {
		return nil
	}
	call := command.Calls[0]
	script := call.Words[0]
	opens, interpreted := opensWithoutScript[filepath.Base(script)]
	if interpreted && len(call.Words) > 1 && !strings.HasPrefix(call.Words[1], "-") {
		script = call.Words[1]
	} else if interpreted || !strings.Contains(script, "/") {
		return nil
	}
	path := call.Path(script)
	name := source.Name(p.Root, path)
	if script == "" || !p.OnMachine && !source.Within(p.Root, path) {
		return nil
	}
	problem, cure := scriptFault(path, name, interpreted)
	// A build or an install may yet make a file that git ignores.
	if problem == "" || !p.OnMachine && problem == missing && p.IsGitIgnored(name) {
		return nil
	}
	f := finding.Finding{
		Severity: finding.Error, Location: file.Locate(hook.Get("command").Span), Subject: hook.Get("command").Str(),
		Message: "this guard fails open: its script " + problem, Fix: "A hook that cannot start blocks nothing. " + cure,
	}
	if interpreted && !opens {
		f.Severity, f.Message = finding.Warning, "this guard blocks every call: its script "+problem
		f.Fix = "Python then exits with 2, which means deny. " + cure
	}
	return []finding.Finding{f}
}

const missing = "is missing"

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
