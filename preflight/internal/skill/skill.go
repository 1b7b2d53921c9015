// Package skill reads the frontmatter of a repository's skills, commands and agents.
package skill

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/source"
)

const (
	maxEntries = 50_000
	maxValues  = 300_000
	// A long text counts as one value for each of these.
	bytesPerValue = 64
)

var (
	errTooMany = errors.New(
		"there are more than 50,000 entries in .claude/skills, .claude/commands and .claude/agents; remove some")
	errTooLarge = errors.New(
		"the frontmatter of the skills, commands and agents holds more than 300,000 values in all; shorten it")
)

// Skill is a Markdown file with frontmatter. One with an Err can also be a folder that cannot be read.
type Skill struct {
	*source.File
	Frontmatter
	IsAgent bool
	// IsOversized is true if the file is too large for claude to load.
	IsOversized bool
}

// CommandNames returns the names that a skill or a command may go by: that of its place, and the one that it declares.
func (s *Skill) CommandNames() []string {
	if s.IsAgent {
		return nil
	}
	name := filepath.Base(filepath.Dir(s.Path))
	_, below, isCommand := strings.Cut("/"+s.Name, "/.claude/commands/")
	if isCommand {
		name = strings.TrimSuffix(strings.TrimSuffix(below, ".md"), "/SKILL")
	}
	name = strings.ReplaceAll(name, "/", ":")
	return slices.Compact([]string{name, cmp.Or(s.Field("name").Text(), name)})
}

// Find reads what claude finds under the .claude folder of each of dirs, and walks nothing else.
func Find(root string, dirs []string) ([]*Skill, error) {
	f := finder{root: root, visited: map[string]bool{}}
	for _, dir := range dirs {
		f.claudeFolder(filepath.Join(dir, ".claude"))
	}
	switch {
	case f.entries > maxEntries:
		return nil, errTooMany
	case f.values > maxValues:
		return nil, errTooLarge
	}
	return f.skills, nil
}

// FindAgents reads the agents in one folder and below it.
func FindAgents(root, dir string) []*Skill {
	if source.IsAbsent(dir) {
		return nil
	}
	f := finder{root: root, visited: map[string]bool{}}
	f.walk(dir, true)
	return f.skills
}

type finder struct {
	root    string
	skills  []*Skill
	entries int
	values  int
	visited map[string]bool
}

func (f *finder) list(dir string, isAgent bool) []os.DirEntry {
	entries, unreadable := source.List(f.root, dir)
	if unreadable != nil {
		f.skills = append(f.skills, &Skill{File: unreadable, IsAgent: isAgent})
	}
	f.entries += len(entries)
	if f.entries > maxEntries {
		return nil
	}
	return entries
}

// claudeFolder looks only into the parts that its listing has, which spares most projects every further call.
func (f *finder) claudeFolder(dir string) {
	parts := f.list(dir, false)
	has := func(name string) bool {
		// Some file systems ignore case.
		return slices.ContainsFunc(parts, func(part os.DirEntry) bool { return strings.EqualFold(part.Name(), name) })
	}
	if has("skills") {
		for _, entry := range f.list(filepath.Join(dir, "skills"), false) {
			f.read(filepath.Join(dir, "skills", entry.Name(), "SKILL.md"), false)
		}
	}
	if has("commands") {
		f.walk(filepath.Join(dir, "commands"), false)
	}
	if has("agents") {
		f.walk(filepath.Join(dir, "agents"), true)
	}
}

// walk follows links, as claude does, but enters no folder twice.
func (f *finder) walk(dir string, isAgent bool) {
	physical := source.Physical(dir)
	if f.visited[physical] {
		return
	}
	f.visited[physical] = true
	for _, entry := range f.list(dir, isAgent) {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), ".#") && source.Fault(path, os.ErrNotExist) != nil:
			// An editor marks an open file with such a link to nothing.
		case !entry.IsDir() && strings.HasSuffix(path, ".md"):
			f.read(path, isAgent)
		case !entry.Type().IsRegular():
			f.walk(path, isAgent)
		}
	}
}

func (f *finder) read(path string, isAgent bool) {
	if f.values > maxValues {
		return
	}
	// In UTF-16 the longest frontmatter takes twice the room.
	file := source.ReadStart(f.root, path, 2*maxFrontmatter+8)
	if file == nil {
		return
	}
	// Only the frontmatter is kept, so that memory does not grow with the bodies.
	file.Text = strings.Clone(head(file.Text))
	frontmatter := parse(file.Text)
	frontmatter.IsExact = frontmatter.IsExact && !file.IsUTF16()
	file.Raw = nil
	file.Secrets = sync.OnceValue(func() []source.Span { return secret.InFrontmatter(file.Text) })

	f.values += len(file.Text) / bytesPerValue
	for _, field := range frontmatter.Fields {
		f.values += weigh(field.Value, maxValues-f.values)
		if strings.HasSuffix(strings.ToLower(field.Key), "tools") {
			f.values += len(field.Tools())
		}
	}
	limit := int64(claudecode.MaxAgentSize)
	if filepath.Base(path) == "SKILL.md" {
		limit = claudecode.MaxSkillSize
	}
	s := &Skill{File: file, Frontmatter: frontmatter, IsAgent: isAgent, IsOversized: file.Size > limit}
	f.skills = append(f.skills, s)
}
