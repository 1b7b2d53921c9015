package inventory

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

// commands takes the files that are named by any command in a value. Folder is that of the skill or the plugin.
func (f *fileTaker) commands(item Item, value *jsontree.Node, folder string) {
	if item.Kind == Env {
		f.named(item, f.read(": "+shell.Quote(value.Text), nil, folder))
		return
	}
	value.Walk(func(node *jsontree.Node) {
		if node.Key == "command" && node.Is(jsontree.String) && item.Kind == Helper {
			f.named(item, f.read(node.Text, nil, folder))
		}
		if node.Get("command").Is(jsontree.String) {
			f.named(item, f.read(node.Get("command").Text, node, folder))
		}
	})
}

var variableName = lazy.Regexp(`\w+`)

// read finds the paths in a command. Handler is the object that holds it, if it can have args and env.
func (f *fileTaker) read(line string, handler *jsontree.Node, folder string) shell.Naming {
	at := f.project.Place()
	at.Plugin = folder
	var arguments []string
	for _, argument := range handler.Get("args").Items() {
		arguments = append(arguments, argument.Text)
	}
	variables := at.Variables()
	variables["CLAUDE_SKILL_DIR"] = folder
	// The settings can have very many variables, so a command gets only those that it may use.
	for _, name := range variableName().FindAllString("PATH PYTHONPATH "+line+" "+strings.Join(arguments, " "), -1) {
		if value, isSet := f.variables[name]; isSet && variables[name] == "" {
			variables[name] = value
		}
	}
	var values []string
	for _, variable := range handler.Get("env").Members() {
		variables[variable.Key] = variable.Text
		values = append(values, variable.Text)
	}
	naming := shell.NamedBy(at.Project, line, arguments, variables)
	naming.Paths = append(naming.Paths, shell.NamedBy(at.Project, ":", values, variables).Paths...)
	return naming
}

// named takes each file of the repository that a command names, and notes if its code is not among them.
func (f *fileTaker) named(item Item, naming shell.Naming) {
	root := f.project.Root
	doubt := naming.Doubt
	wantsCode, hasCode := false, false
	for _, named := range naming.Paths {
		if !source.Within(root, named.Path) {
			continue
		}
		wantsCode = wantsCode || named.IsCode
		for _, path := range matches(named.Path) {
			isNotes := !named.IsCode && !naming.RunsText && strings.HasSuffix(path, ".md")
			if isNotes || f.isInstalled(path) {
				continue
			}
			f.file(Script, path)
			f.code[path] = f.code[path] || named.IsCode
			hasCode = hasCode || named.IsCode
		}
	}
	if wantsCode && !hasCode {
		doubt = cmp.Or(doubt, "what it runs is missing, or comes from a package")
	}
	if doubt != "" {
		f.Doubts = append(f.Doubts, Doubt{item, doubt})
	}
}

// matches returns the regular files that a path or a glob in its last part names.
func matches(pattern string) []string {
	paths := []string{pattern}
	if strings.ContainsAny(filepath.Base(pattern), "*?") {
		entries, _ := os.ReadDir(filepath.Dir(pattern))
		for _, entry := range entries {
			if isMatch, _ := filepath.Match(filepath.Base(pattern), entry.Name()); isMatch {
				paths = append(paths, filepath.Join(filepath.Dir(pattern), entry.Name()))
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrPermission) {
			return false
		}
		return err != nil || !info.Mode().IsRegular()
	})
}
