package inventory

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// marketplace takes the folder that a setting names, by itself or by its manifest, if that is in the repository.
func (t *taker) marketplace(name string) {
	for _, base := range []string{t.project.Dir, t.project.Root} {
		path := source.Resolve(base, name)
		info, err := os.Stat(path)
		if name == "" || err != nil || !source.Within(t.project.Root, path) {
			continue
		}
		if !info.IsDir() {
			t.manifests = append(t.manifests, path)
			path = pluginOf(path)
		}
		t.plugin(path, false)
	}
}

func pluginOf(manifest string) string {
	return strings.TrimSuffix(filepath.Dir(manifest), "/"+claudecode.PluginFolder)
}

func (t *taker) plugin(dir string, needsTrust bool) {
	if slices.Contains(t.plugins, dir) {
		return
	}
	t.plugins = append(t.plugins, dir)
	folder := source.At(t.project.Root, dir)
	t.add(Item{File: folder, Scope: settings.Project, Grants: true, NeedsTrust: needsTrust}, Plugin, folder.Name, nil)
}

// pluginPaths returns the files and folders that make up a plugin or a marketplace: as a rule, its whole folder.
// If that holds the workspace too, it is only the parts that claude reads, so that source files are no drift.
func (f *fileTaker) pluginPaths(dir string) []string {
	if !source.Within(dir, f.project.Dir) {
		return []string{dir}
	}
	var paths []string
	for _, part := range claudecode.PluginParts {
		paths = append(paths, filepath.Join(dir, part))
	}
	return paths
}

// manifest follows what a JSON file of the plugin at dir names: its commands' scripts, and its relative paths.
func (f *fileTaker) manifest(dir string, file *source.File, root *jsontree.Node) {
	item := Item{Kind: PluginFile, File: file, Scope: settings.Project, Link: f.linkOut(filepath.Dir(file.Path))}
	item.Name = item.ShownFile().Name
	f.commands(item, root, dir)
	if filepath.Base(filepath.Dir(file.Path)) != claudecode.PluginFolder && !slices.Contains(f.manifests, file.Path) {
		return
	}
	base := filepath.Join(dir, root.Get("metadata", "pluginRoot").Str())
	root.Walk(func(node *jsontree.Node) {
		path := filepath.Join(dir, node.Str())
		switch {
		case node.Key == "source" && node.Is(jsontree.String):
			f.subPlugin(path)
			f.subPlugin(filepath.Join(base, node.Text))
		case strings.HasPrefix(node.Str(), "./") && node.Key != "pluginRoot" && !source.Within(path, f.project.Dir):
			f.tree(PluginFile, dir, path)
		}
	})
}

// subPlugin takes a plugin that a marketplace lists. It needs no manifest of its own.
func (f *fileTaker) subPlugin(dir string) {
	info, err := os.Stat(dir)
	if err == nil && info.IsDir() && source.Within(f.project.Root, dir) {
		f.plugin(dir, false)
	}
}
