package checks

import (
	"cmp"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

var sandboxUnavailable = Check{
	ID:  "sandbox-unavailable",
	Doc: "The sandbox is on, but this machine lacks the programs that it needs",
	Find: func(p *Input) []finding.Finding {
		file, node := p.Setting("sandbox.enabled")
		if !node.Is(jsontree.True) || !p.OnMachine || runtime.GOOS != "linux" {
			return nil
		}
		missing := slices.DeleteFunc([]string{"bwrap", "socat"}, p.hasSandboxProgram)
		if len(missing) == 0 {
			return nil
		}
		outcome := "commands run without it"
		if _, strict := p.Strongest("sandbox.failIfUnavailable", p.Loads); strict.Is(jsontree.True) {
			outcome = "claude will refuse to start"
		}
		return []finding.Finding{{
			Severity: finding.Error, Location: locate(file, node), Subject: "sandbox.enabled",
			Message: "the sandbox cannot start on this machine, so " + outcome,
			Fix:     "PATH has no " + strings.Join(missing, " and no ") + ". Install the packages bubblewrap and socat.",
		}}
	},
}

func (p *Input) hasSandboxProgram(name string) bool {
	file, configured := p.Setting("sandbox." + name + "Path")
	if configured != nil && file.Scope == settings.Managed {
		_, err := exec.LookPath(configured.Str())
		return err == nil
	}
	_, ownPath := p.Strongest("env.PATH", p.Loads)
	return probe.LookPath(name, cmp.Or(p.Getenv("PATH"), "/usr/bin:/bin")+":"+ownPath.Str()) != ""
}
