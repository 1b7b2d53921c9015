// Package rig runs the product and real Claude Code builds for tests and benchmarks, cut off from
// the home, environment and credentials of the machine that they run on.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Build is one installed Claude Code release.
type Build struct {
	Version string
	Path    string
}

// Checkout returns the root of the source tree.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", "..")
}

// Builds installs and returns the releases in CLAUDE_VERSIONS, or else those in .claude-versions.
func Builds() ([]Build, error) {
	list := os.Getenv("CLAUDE_VERSIONS")
	if list == "" {
		pinned, err := os.ReadFile(filepath.Join(Checkout(), ".claude-versions"))
		if err != nil {
			return nil, err
		}
		list = string(pinned)
	}
	var builds []Build
	for version := range strings.FieldsSeq(list) {
		path, err := inCheckout(nil, "scripts/install-claude.sh", version, ".cache/claude")
		if err != nil {
			return nil, fmt.Errorf("install Claude Code %s: %w", version, err)
		}
		builds = append(builds, Build{Version: filepath.Base(filepath.Dir(path)), Path: path})
	}
	if len(builds) == 0 {
		return nil, fmt.Errorf("no Claude Code version is listed")
	}
	return builds, nil
}

// Compile builds the command into dir as a release would, or with the race detector if
// PREFLIGHT_TEST_RACE is set, and returns its path.
func Compile(dir string) (string, error) {
	path := filepath.Join(dir, "claude-preflight")
	env, mode := "CGO_ENABLED=0", "-ldflags=-s -w"
	if WithRaceDetector() {
		env, mode = "CGO_ENABLED=1", "-race"
	}
	_, err := inCheckout([]string{env}, "go", "build", "-trimpath", "-tags=nethttpomithttp2", mode,
		"-o", path, "./cmd/claude-preflight")
	return path, err
}

// WithRaceDetector reports whether Compile adds the race detector.
func WithRaceDetector() bool { return os.Getenv("PREFLIGHT_TEST_RACE") != "" }

func inCheckout(env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = Checkout(), append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
