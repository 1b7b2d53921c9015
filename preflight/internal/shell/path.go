package shell

import (
	"os/exec"
	"path/filepath"
)

// LookPath returns the program's path in the first absolute entry of pathList that has it, or "".
// A relative entry would let the repository supply the program.
func LookPath(name, pathList string) string {
	for _, dir := range filepath.SplitList(pathList) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}
