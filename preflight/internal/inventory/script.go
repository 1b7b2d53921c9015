package inventory

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

var (
	scriptEndings = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .ps1 .lua .go .awk .jq")
	interpreters  = strings.Fields(". source sh bash zsh dash python python3 node ruby perl php")
	// What a package manager installs differs from machine to machine.
	installDirs = []string{"node_modules", ".venv", "venv"}
)

// scripts adds a digest of each script in the repository that the command names.
func (t *taker) scripts(from origin, effect Effect, command shell.Command) {
	for _, call := range command.Calls {
		for i, word := range call.Words {
			if i > 0 && call.Words[i-1] == "-c" && strings.HasSuffix(call.Words[0], "sh") {
				t.scripts(from, effect, shell.ParseIn(call.Dir, word, t.Place()))
				continue
			}
			path := call.Path(word)
			name := source.Name(t.Root, path)
			isInstalled := slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return slices.Contains(installDirs, dir) })
			if word == "" || !source.Within(t.Root, path) || isInstalled || i == 0 && !strings.Contains(word, "/") {
				continue
			}
			isRun := i == 0 || i == 1 && slices.Contains(interpreters, filepath.Base(call.Words[0]))
			if digest := t.digest(path, isRun || slices.Contains(scriptEndings, filepath.Ext(path))); digest != "" {
				t.items = append(t.items, Item{
					Kind: Script, Scope: from.scope, Name: name, Value: `"` + digest + `"`, Shown: digest, Effect: effect,
					File: &source.File{Path: path, Name: name},
				})
			}
		}
	}
}

// digest returns "" for what is not a regular file, or is not known to be a script and has no shebang.
func (t *taker) digest(path string, isScript bool) string {
	if digest, ok := t.digests[path]; ok {
		return digest
	}
	file, _, err := source.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 2)
	if _, _ = file.ReadAt(start, 0); !isScript && string(start) != "#!" {
		return ""
	}
	digest := "a link out of the repository"
	if hash := sha256.New(); source.Within(t.Root, source.Physical(path)) {
		if _, err := io.Copy(hash, file); err != nil {
			return ""
		}
		digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	}
	t.digests[path] = digest
	return digest
}
