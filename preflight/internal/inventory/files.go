package inventory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/source"
)

const (
	maxFiles = 50_000
	maxBytes = 1 << 30
	// Executable follows the digest of a file that has that mode. A guard that loses it fails open.
	Executable = " executable"
)

var errTooMuch = errors.New(
	"the plugins, hooks and scripts hold more than 50,000 files or 1 GiB, which is too much to lock; remove some")

var scriptEndings = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .ps1 .lua .go .awk .jq")

// fileTaker records files by their digests.
type fileTaker struct {
	*taker
	ctx   context.Context
	seen  map[visit]bool
	bytes int64
	// code has the paths of the files that are known to be run.
	code map[string]bool
	// tracked and links remember the answers of git and of linkOut.
	tracked map[string]bool
	links   map[string]*source.File
}

// visit is one way of taking a path.
type visit struct{ as, path string }

// takeFiles adds what the items so far name or hold, and the .claude/hooks of each of dirs.
func (t *taker) takeFiles(ctx context.Context, dirs []string) error {
	f := fileTaker{
		taker: t, ctx: ctx,
		seen: map[visit]bool{}, tracked: map[string]bool{}, code: map[string]bool{}, links: map[string]*source.File{},
	}
	declared := len(t.Items)
	for _, item := range slices.Clone(t.Items) {
		f.commands(item, item.Value, filepath.Dir(item.File.Path))
	}
	for _, dir := range dirs {
		f.tree(Script, "", filepath.Join(dir, ".claude", "hooks"))
	}
	for _, path := range t.manifests {
		f.jsonFile(pluginOf(path), path)
	}
	for i := 0; i < len(t.plugins); i++ { // A marketplace adds more.
		for _, path := range f.pluginPaths(t.plugins[i]) {
			f.tree(PluginFile, t.plugins[i], path)
		}
	}
	if f.isFull() {
		return errTooMuch
	}
	for i := declared; i < len(f.Items); i++ {
		item := &f.Items[i]
		item.Grants = item.Grants || f.code[item.File.Path]
		item.Link = cmp.Or(item.Link, f.linkOut(filepath.Dir(item.File.Path)))
	}
	f.dropIgnored()
	return nil
}

// linkOut returns the first link on the way to dir that leads out of the checkout, or nil.
func (f *fileTaker) linkOut(dir string) *source.File {
	root := f.project.Root
	link, isKnown := f.links[dir]
	if isKnown || dir == root || !source.Within(root, dir) {
		return link
	}
	link = f.linkOut(filepath.Dir(dir))
	if link == nil && !source.Within(root, source.Physical(dir)) {
		link = source.At(root, dir)
	}
	f.links[dir] = link
	return link
}

func (f *fileTaker) isFull() bool { return len(f.seen) > maxFiles || f.bytes > maxBytes }

// isNew reports whether there is room for a path, and it was not taken in this way before.
func (f *fileTaker) isNew(as, path string) bool {
	isNew := !f.seen[visit{as, path}] && !f.isFull()
	f.seen[visit{as, path}] = true
	return isNew
}

// tree takes the file at path, or all files under it. Plugin is the folder of the plugin that it is part of, or "".
func (f *fileTaker) tree(kind, plugin, path string) {
	info, err := os.Stat(path)
	isAbsent := err != nil && source.Fault(path, err) == nil
	switch {
	case isAbsent, !source.Within(f.project.Root, path), f.isInstalled(path):
	case err == nil && info.IsDir():
		f.folder(kind, plugin, path)
	case plugin != "" && strings.HasSuffix(path, ".json"):
		f.jsonFile(plugin, path)
	case err != nil || info.Mode().IsRegular():
		f.file(kind, path)
	}
}

// folder takes a folder's files once. Of a further link to it, it takes only where that leads.
func (f *fileTaker) folder(kind, plugin, dir string) {
	root, target := f.project.Root, source.Physical(dir)
	if !f.isNew("folder", target) {
		if target != dir && f.isNew("link", dir) {
			f.addFile(kind, dir, "as "+source.Name(root, target))
			f.Items[len(f.Items)-1].Link = f.linkOut(dir)
		}
		return
	}
	entries, unreadable := source.List(root, dir)
	if unreadable != nil {
		f.unreadable(unreadable)
	}
	for _, entry := range entries {
		f.tree(kind, plugin, filepath.Join(dir, entry.Name()))
	}
}

// jsonFile takes a plugin's JSON by its meaning, so that formatting is no drift.
func (f *fileTaker) jsonFile(plugin, path string) {
	file := source.Read(f.project.Root, path)
	if file == nil || !f.isNew("part of "+plugin, path) {
		return
	}
	f.bytes += int64(len(file.Raw))
	root, err := jsontree.Parse(file)
	isPlainUTF8 := len(file.Raw) == len(file.Text)
	if root == nil || err != nil || !isPlainUTF8 {
		f.file(PluginFile, path)
	} else if f.isNew(PluginFile, path) {
		f.addFile(PluginFile, path, Digest(root.Canonical(nil)))
	}
	if root != nil {
		f.manifest(plugin, file, root)
	}
}

func (f *fileTaker) file(kind, path string) {
	if !f.isNew(kind, path) {
		return
	}
	info, err := os.Stat(path)
	if err == nil {
		f.bytes += info.Size()
	}
	if f.isFull() {
		return
	}
	digest, err := FileDigest(path)
	if err != nil {
		file := source.At(f.project.Root, path)
		file.Err = source.Fault(path, err)
		f.unreadable(file)
		return
	}
	f.code[path] = f.code[path] || isScript(path)
	f.addFile(kind, path, digest)
}

func isScript(path string) bool {
	if slices.Contains(scriptEndings, filepath.Ext(path)) {
		return true
	}
	start := source.ReadStart("", path, 2)
	return start != nil && start.Text == "#!"
}

func (f *fileTaker) addFile(kind, path, digest string) {
	f.Items = append(f.Items, inProject(source.At(f.project.Root, path)).withDigest(kind, digest))
}

// FileDigest returns what is recorded of a file.
func FileDigest(path string) (string, error) {
	file, info, err := source.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.CopyN(hash, file, min(info.Size(), maxBytes))
	digest := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	if info.Mode()&0o100 != 0 {
		digest += Executable
	}
	return digest, err
}
