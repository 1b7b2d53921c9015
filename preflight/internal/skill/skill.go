// Package skill reads the frontmatter of a repository's skills, commands and agents.
package skill

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"claude-preflight/preflight/internal/source"
)

const maxEntries = 50_000

// ErrTooMany is for folders that are past the limit.
var ErrTooMany = errors.New("there are more than 50,000 entries in .claude/skills, .claude/commands and .claude/agents; remove some")

// Skill is a Markdown file with frontmatter.
type Skill struct {
	*source.File
	Frontmatter
	IsAgent bool
}

// Find reads what claude finds under the .claude folder of each of dirs, and walks nothing else.
func Find(root string, dirs []string) ([]*Skill, error) {
	f := finder{root: root, visited: map[string]bool{}}
	for _, dir := range dirs {
		skills := filepath.Join(dir, ".claude", "skills")
		for _, entry := range f.list(skills) {
			f.read(filepath.Join(skills, entry.Name(), "SKILL.md"), false)
		}
		f.walk(filepath.Join(dir, ".claude", "commands"), false)
		f.walk(filepath.Join(dir, ".claude", "agents"), true)
	}
	if f.entries > maxEntries {
		return nil, ErrTooMany
	}
	return f.skills, nil
}

type finder struct {
	root    string
	skills  []*Skill
	entries int
	visited map[string]bool
}

func (f *finder) list(dir string) []os.DirEntry {
	entries, _ := os.ReadDir(dir)
	if f.entries += len(entries); f.entries > maxEntries {
		return nil
	}
	return entries
}

// walk follows links, as claude does, but enters no folder twice.
func (f *finder) walk(dir string, isAgent bool) {
	physical, err := filepath.EvalSymlinks(dir)
	if err != nil || f.visited[physical] {
		return
	}
	f.visited[physical] = true
	for _, entry := range f.list(dir) {
		path := filepath.Join(dir, entry.Name())
		if !entry.IsDir() && strings.HasSuffix(path, ".md") {
			f.read(path, isAgent)
		} else if !entry.Type().IsRegular() {
			f.walk(path, isAgent)
		}
	}
}

func (f *finder) read(path string, isAgent bool) {
	file := source.Read(f.root, path)
	if file == nil {
		return
	}
	// Only the frontmatter is kept, so that memory does not grow with the bodies.
	file.Text, file.Raw = strings.Clone(head(file.Text)), nil
	f.skills = append(f.skills, &Skill{File: file, Frontmatter: parse(file.Text), IsAgent: isAgent})
}
