//go:build !linux || !(amd64 || arm64)

package jail

import (
	"fmt"
	"os/exec"
	"runtime"
)

// Available returns an error that says what this system lacks, or nil.
func Available() error { return fmt.Errorf("this is %s on %s", runtime.GOOS, runtime.GOARCH) }

// Start starts cmd in the jail.
func Start(*exec.Cmd, Limits) (endHooks func(), err error) { return nil, Available() }
