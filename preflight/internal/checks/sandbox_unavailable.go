package checks

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

const sandboxTrialTimeout = 5 * time.Second

var sandboxUnavailable = Check{
	ID:  "sandbox-unavailable",
	Doc: "The sandbox is on, but cannot start on this machine",
	Find: func(in *Input) []finding.Finding {
		file, node := in.Setting("sandbox.enabled")
		if !node.Is(jsontree.True) || !in.OnMachine || runtime.GOOS != "linux" {
			return nil
		}
		f := missingSandboxPrograms(in)
		if f == nil {
			f = failingBubblewrap(in)
		}
		if f == nil {
			return nil
		}
		f.Location, f.Subject = locate(file, node), "sandbox.enabled"
		f.Message = "the sandbox cannot start on this machine, so " + f.Message
		return []finding.Finding{*f}
	},
}

func missingSandboxPrograms(in *Input) *finding.Finding {
	_, ownPath := in.Setting("env.PATH")
	missing := slices.DeleteFunc([]string{"bwrap", "socat"}, func(name string) bool {
		return sandboxProgram(in, name, ownPath.Str()) != ""
	})
	if len(missing) == 0 {
		return nil
	}
	f := &finding.Finding{
		Severity: finding.Error, Message: "commands run without it",
		Why:  "PATH has no " + strings.Join(missing, " and no ") + ".",
		Cure: "Install the packages bubblewrap and socat.",
	}
	_, strict := in.Setting("sandbox.failIfUnavailable")
	if strict.Is(jsontree.True) {
		f.Message = "claude will refuse to start"
	}
	return f
}

// sandboxProgram returns the path of bwrap or socat, or "". It looks in morePath after the job's PATH.
func sandboxProgram(in *Input, name, morePath string) string {
	_, configured := in.managedSetting("sandbox." + name + "Path")
	if configured != nil {
		path, _ := exec.LookPath(configured.Str())
		return path
	}
	return probe.LookPath(name, cmp.Or(in.Getenv("PATH"), "/usr/bin:/bin")+":"+morePath)
}

// bubblewraps returns the bwrap that claude is likeliest to take, and the other that it may take.
// They are the same if there is no doubt.
func bubblewraps(in *Input) (likely, other string) {
	first := sandboxProgram(in, "bwrap", "")
	_, configured := in.managedSetting("sandbox.bwrapPath")
	if configured != nil || in.Version.Lacks(claudecode.AfterFirstBubblewrap) {
		return first, first
	}
	systemPath := slices.DeleteFunc(filepath.SplitList(in.Getenv("PATH")), func(dir string) bool {
		return !slices.Contains(filepath.SplitList(claudecode.SystemDirs), filepath.Clean(dir))
	})
	system := cmp.Or(probe.LookPath("bwrap", strings.Join(systemPath, ":")), first)
	if in.Version.Has(claudecode.SystemBubblewrapFirst) {
		return system, first
	}
	return first, system
}

func failingBubblewrap(in *Input) *finding.Finding {
	bwrap, other := bubblewraps(in)
	// One that the repository brings is not ours to run.
	isOffLimits := func(path string) bool {
		return path == "" || source.Within(in.Root, path) || source.Within(in.Root, source.Physical(path))
	}
	if isOffLimits(bwrap) || isOffLimits(other) {
		return nil
	}
	var mountProc []string
	_, weaker := in.Setting("sandbox.enableWeakerNestedSandbox")
	if !weaker.Is(jsontree.True) {
		mountProc = []string{"--proc", "/proc"}
	}
	complaint := tryBubblewrap(bwrap, mountProc)
	if complaint == "" {
		return nil
	}
	f := &finding.Finding{
		Severity: errorIf(other == bwrap || tryBubblewrap(other, mountProc) != ""),
		Message:  "every sandboxed command fails", Why: "A trial said: " + complaint + ".",
		Cure: "Let the job's user create user namespaces: on Ubuntu with an AppArmor profile for bwrap, " +
			"in a container through its seccomp profile. Or switch the sandbox off.",
	}
	if mountProc != nil && tryBubblewrap(bwrap, nil) == "" {
		f.Cure = "Let the container mount /proc, or set sandbox.enableWeakerNestedSandbox."
	}
	return f
}

// tryBubblewrap makes the namespaces that claude makes, around a command that does nothing.
// It returns bubblewrap's complaint, or "" if it had none.
func tryBubblewrap(bwrap string, more []string) string {
	ctx, cancel := context.WithTimeout(context.Background(), sandboxTrialTimeout)
	defer cancel()
	namespaces := strings.Fields("--die-with-parent --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev")
	trial := exec.CommandContext(ctx, bwrap, slices.Concat(namespaces, more, []string{"/bin/sh", "-c", ":"})...)
	trial.Env, trial.Dir, trial.WaitDelay = []string{"LC_ALL=C"}, "/", time.Second
	output, err := trial.CombinedOutput()
	complaint, _, _ := strings.Cut(string(output), "\n")
	if err == nil || !strings.HasPrefix(complaint, "bwrap: ") {
		return ""
	}
	return strings.TrimSuffix(complaint, ".")
}
