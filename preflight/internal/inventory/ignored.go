package inventory

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/source"
)

// installed is what tools put into a checkout. It differs from machine to machine, so it counts only if git tracks it.
var installed = strings.Fields("node_modules .venv venv __pycache__ .DS_Store .git")

// isInstalled reports whether a path lies in something like node_modules, of which git tracks nothing.
func (f *fileTaker) isInstalled(path string) bool {
	parts := strings.Split(source.Name(f.project.Root, path), "/")
	i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(installed, part) })
	if i < 0 {
		return false
	}
	name := filepath.Join(parts[:i+1]...)
	if _, isKnown := f.tracked[name]; !isKnown {
		f.tracked[name] = f.project.Git.TracksExactly(f.ctx, name)
	}
	return !f.tracked[name]
}

// dropIgnored leaves out the data that git is told to ignore, such as a hook's log.
// A plugin that is ignored as a whole stays, since claude loads it all the same.
func (f *fileTaker) dropIgnored() {
	isData := func(item Item) bool { return !item.Grants && (item.Kind == Script || item.Kind == PluginFile) }
	var names []string
	for _, item := range f.Items {
		if isData(item) {
			names = append(names, item.Name)
		}
	}
	isIgnored := f.project.Git.Ignored(f.ctx, names)
	ignoredPlugins := slices.DeleteFunc(slices.Clone(f.plugins), func(dir string) bool {
		return !isIgnored[source.Name(f.project.Root, filepath.Join(dir, claudecode.PluginFolder, "plugin.json"))]
	})
	f.Items = slices.DeleteFunc(f.Items, func(item Item) bool {
		holdsIt := func(dir string) bool { return source.Within(dir, item.File.Path) }
		return isData(item) && isIgnored[item.Name] && !slices.ContainsFunc(ignoredPlugins, holdsIt)
	})
}
