package probe

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
)

// Version returns claude's version, such as "2.1.358".
// It starts claude only if the installation does not say, since that start slows a probe beside it.
func (c Claude) Version(ctx context.Context) (string, error) {
	version := leadingVersion(installedVersion(c.Path))
	if version != "" {
		return version, nil
	}
	return inPrivateDir(c, func(private string) (string, error) {
		out, err := c.run(ctx, private, private, c.offlineEnv(), "--version")
		if err != nil {
			return "", err
		}
		version := leadingVersion(out.stdout)
		if version == "" {
			return "", out.failure("claude --version printed no version; check that it starts by hand")
		}
		return version, nil
	})
}

func leadingVersion(text string) string {
	return regexp.MustCompile(`^\d+\.\d+\.\d+[\w.+-]*`).FindString(text)
}

// installedVersion reads the version from the npm package that holds the binary, or returns "".
func installedVersion(path string) string {
	binary, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	dir := strings.TrimSuffix(filepath.Dir(binary), "/bin")
	if !strings.Contains(filepath.Dir(dir)+"/", "/node_modules/@anthropic-ai/") {
		return ""
	}
	var manifest struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	text, err := os.ReadFile(filepath.Join(dir, "package.json"))
	// The Agent SDK's packages hold a claude too, and have version numbers of their own.
	if err != nil || json.Unmarshal(text, &manifest) != nil || !strings.HasPrefix(manifest.Name, npmPackage) {
		return ""
	}
	return manifest.Version
}

const npmPackage = "@anthropic-ai/claude-code"
