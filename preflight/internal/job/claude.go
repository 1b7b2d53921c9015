package job

import (
	"cmp"
	"path/filepath"

	"claude-preflight/probe"
)

// FindClaude returns the path of the job's binary. If it had to take the Agent SDK's for want of another,
// sdkFolder is where the package manager put that.
func (j Job) FindClaude() (path, sdkFolder string, err error) {
	name := cmp.Or(j.claudeOfCommand(), j.Claude)
	path, err = probe.Find(name, j.Getenv("PATH"), j.Home)
	if err == nil || name != "" {
		return path, "", err
	}
	sdk := j.SDKClaude()
	if sdk.Path == "" {
		return "", "", err
	}
	path, err = probe.Find(sdk.Path, "", j.Home)
	return path, sdk.Folder, err
}

// claudeOfCommand returns the binary that the job's command names, or "" if any claude will do.
func (j Job) claudeOfCommand() string {
	switch {
	case !j.Command.IsClaude:
		return ""
	case j.Command.Package != "":
		return j.NpxClaude().Path
	}
	return j.Command.Path()
}

// UsesNodeSDK reports whether the job's binary is that of the Agent SDK for Node,
// with no sign that anything else starts it.
func (j Job) UsesNodeSDK() bool {
	if j.Command.IsClaude || j.Terminal {
		return false
	}
	sdk := j.SDKClaude()
	if filepath.Base(sdk.Folder) != "node_modules" {
		return false
	}
	path, _, err := j.FindClaude()
	return err == nil && IsSameFile(filepath.Dir(path), filepath.Dir(sdk.Path))
}
