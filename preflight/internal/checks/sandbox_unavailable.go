package checks

import (
	"cmp"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/shell"
)

var sandboxUnavailable = Check{
	ID:  "sandbox-unavailable",
	Doc: "The sandbox is on, but this machine lacks the programs that it needs",
	Run: func(p *Pass) {
		file := p.sandbox()
		if file == nil || !p.OnMachine || runtime.GOOS != "linux" {
			return
		}
		missing := slices.DeleteFunc([]string{"bwrap", "socat"}, p.hasSandboxProgram)
		if len(missing) == 0 {
			return
		}
		outcome := "commands run without it"
		if _, strict := p.Strongest("sandbox.failIfUnavailable", p.Loads); strict.Is(jsontree.True) {
			outcome = "claude will refuse to start"
		}
		node := file.At("sandbox.enabled")
		p.report(node, finding.Finding{
			Severity: finding.Error, Location: locate(file, node), Subject: "sandbox.enabled",
			Message: "the sandbox cannot start on this machine, so " + outcome,
			Fix:     "PATH has no " + strings.Join(missing, " and no ") + ". Install the packages bubblewrap and socat.",
		})
	},
}

func (p *Pass) hasSandboxProgram(name string) bool {
	if _, configured := p.policy("sandbox." + name + "Path"); configured != nil {
		_, err := exec.LookPath(configured.Str())
		return err == nil
	}
	_, ownPath := p.Strongest("env.PATH", p.Loads)
	return shell.LookPath(name, cmp.Or(p.Getenv("PATH"), "/usr/bin:/bin")+":"+ownPath.Str()) != ""
}
