package project

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/trustfile"
)

const maxImportLookups = 50_000

var errTooManyImports = errors.New("cannot judge the imports: CLAUDE.md and .claude/rules lead to more than " +
	"50,000 paths; remove some")

// Import is a file outside the start directory that the project's instructions bring in.
type Import struct {
	// Path is the file, and Location is where it is imported.
	Path string
	finding.Location
}

// ExternalImports returns the imports that claude leaves out until they are approved.
// Of an unknown release it returns those that every release finds.
func (p *Project) ExternalImports(version claudecode.Version) ([]Import, error) {
	w := importWalk{Project: p, version: version, seen: map[string]bool{}, excluded: p.excludedInstructions()}
	for _, dir := range append(p.instructionDirs(), p.addedInstructionDirs()...) {
		if p.Flags.Loads("project") {
			w.read(filepath.Join(dir, "CLAUDE.md"), 0)
		}
		// The user's own instructions may import anything.
		if p.Flags.Loads("project") && filepath.Join(dir, ".claude") != source.Physical(p.UserDir) {
			w.read(filepath.Join(dir, ".claude", "CLAUDE.md"), 0)
			w.readRules(filepath.Join(dir, ".claude", "rules"))
		}
		if p.Flags.Loads("local") {
			w.read(filepath.Join(dir, "CLAUDE.local.md"), 0)
		}
	}
	if w.lookups > maxImportLookups {
		return nil, errTooManyImports
	}
	return w.found, nil
}

// instructionDirs returns the start directory and its parents, but for a main checkout that holds this worktree.
func (p *Project) instructionDirs() []string {
	mainCheckout := trustfile.KeyDir(p.Keys[0])
	dirs := slices.DeleteFunc(source.Upward(p.Dir), func(dir string) bool {
		return source.Within(mainCheckout, dir) && !source.Within(p.Root, dir)
	})
	slices.Reverse(dirs)
	return dirs
}

// addedInstructionDirs returns the directories of --add-dir, if the job asks for their instructions.
func (p *Project) addedInstructionDirs() (dirs []string) {
	value := p.Getenv(claudecode.AddedInstructionsVariable)
	appliesAtStart := func(f *settings.File) bool { return f.MayLoad() && !f.Scope.InRepository() }
	file, node := p.Strongest("env."+claudecode.AddedInstructionsVariable, appliesAtStart)
	if file != nil {
		value = node.Text
	}
	if !claudecode.IsTrue(value) {
		return nil
	}
	for _, dir := range p.Flags.AddDirs {
		dirs = append(dirs, source.Resolve(p.Dir, dir))
	}
	return dirs
}

func (p *Project) excludedInstructions() (patterns []string) {
	for _, file := range p.Files {
		if !file.MayLoad() {
			continue
		}
		for _, item := range file.At("claudeMdExcludes").Items() {
			patterns = append(patterns, item.Str())
		}
	}
	return patterns
}

type importWalk struct {
	*Project
	version  claudecode.Version
	excluded []string
	seen     map[string]bool
	lookups  int
	found    []Import
}

func (w *importWalk) mayLookUp() bool {
	w.lookups++
	return w.lookups <= maxImportLookups
}

// read follows the imports of a file, and reports whether claude would load it now.
func (w *importWalk) read(path string, hops int) bool {
	if !w.isImportable(path) {
		return false
	}
	physical := source.Physical(path)
	if w.seen[physical] {
		return false
	}
	w.seen[physical] = true
	file := source.Read(w.Root, path)
	if file == nil || strings.TrimSpace(file.Text) == "" {
		return false
	}
	if hops == claudecode.MaxImportHops {
		return true
	}
	for mention := range mentions(file.Text) {
		if !w.mayLookUp() {
			break
		}
		for _, name := range mention.names(w.version) {
			target := source.ResolveTilde(w.Home, filepath.Dir(physical), name)
			if w.read(target, hops+1) && w.isExternal(target) {
				// A line of instructions can hold anything, so only its place is kept.
				place := finding.Location{File: file.Name, Line: file.Line(mention.start)}
				w.found = append(w.found, Import{w.asJudged(target), place})
			}
		}
	}
	return true
}

func (w *importWalk) isImportable(path string) bool {
	info, err := os.Stat(path)
	isText := !slices.Contains(claudecode.UnimportedExtensions, strings.ToLower(filepath.Ext(path)))
	excludes := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) }
	return err == nil && info.Mode().IsRegular() && info.Size() <= claudecode.MaxImportSize && isText &&
		!slices.ContainsFunc(w.excluded, excludes)
}

func (w *importWalk) readRules(dir string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) == 0 || w.seen[source.Physical(dir)] {
		return
	}
	w.seen[source.Physical(dir)] = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !w.mayLookUp() {
			return
		}
		if !entry.Type().IsRegular() {
			w.readRules(path)
		}
		if !strings.HasSuffix(path, ".md") || !w.read(path, 0) {
			continue
		}
		target := source.Physical(path)
		if w.version.Has(claudecode.LinkedImports) && target != path && w.isExternal(target) {
			w.found = append(w.found, Import{target, finding.Location{File: source.Name(w.Root, path)}})
		}
	}
}

func (w *importWalk) isExternal(path string) bool { return !source.Within(w.Dir, w.asJudged(path)) }

// asJudged follows links if the release does.
func (w *importWalk) asJudged(path string) string {
	if w.version.Has(claudecode.LinkedImports) {
		return source.Physical(path)
	}
	return path
}
