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
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

const (
	maxFiles = 50_000
	maxBytes = 1 << 30
	// Executable follows the digest of a file that has that mode. A guard that loses it fails open.
	Executable = " executable"
)

// ErrTooMuch is for files that are past the limit.
var ErrTooMuch = errors.New(
	"the plugins, hooks and scripts hold more than 50,000 files or 1 GiB, which is too much to lock; remove some")

var scriptEndings = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .mts .rb .pl .php .ps1 .lua .go .awk .jq")

// fileTaker records files by their digests.
type fileTaker struct {
	*taker
	ctx     context.Context
	seen    map[string]bool
	tracked map[string]bool
	// code has the files that are known to be run.
	code map[string]bool
	// links has the answers of linkOut.
	links map[string]*source.File
	bytes int64
}

// takeFiles adds what the items so far name or hold, and the .claude/hooks of each of dirs.
func (t *taker) takeFiles(ctx context.Context, dirs []string) error {
	f := fileTaker{
		taker: t, ctx: ctx,
		seen: map[string]bool{}, tracked: map[string]bool{}, code: map[string]bool{}, links: map[string]*source.File{},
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
		return ErrTooMuch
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

// isNew reports whether there is room for something, and it was not seen before.
func (f *fileTaker) isNew(what string) bool {
	isNew := !f.seen[what] && !f.isFull()
	f.seen[what] = true
	return isNew
}

// tree takes the file at path, or all files under it. Plugin is the folder of the plugin that it is part of, or "".
func (f *fileTaker) tree(kind, plugin, path string) {
	info, err := os.Stat(path)
	switch {
	case source.Fault(path, err) == nil && err != nil, !source.Within(f.project.Root, path), f.isInstalled(path):
	case err == nil && info.IsDir():
		if f.isNew("folder " + source.Physical(path)) {
			f.folder(kind, plugin, path)
		} else if source.Physical(path) != path && f.isNew("link "+path) {
			link := Item{File: source.At(f.project.Root, path), Scope: settings.Project, Link: f.linkOut(path)}
			f.Items = append(f.Items, fileItem(link, kind, "as "+source.Name(f.project.Root, source.Physical(path))))
		}
	case plugin != "" && strings.HasSuffix(path, ".json"):
		f.jsonFile(plugin, path)
	case err != nil || info.Mode().IsRegular():
		f.file(kind, path)
	}
}

func (f *fileTaker) folder(kind, plugin, dir string) {
	entries, unreadable := source.List(f.project.Root, dir)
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
	if file == nil || !f.isNew(plugin+" reads "+path) {
		return
	}
	f.bytes += int64(len(file.Raw))
	root, err := jsontree.Parse(file)
	if root == nil || err != nil || len(file.Raw) != len(file.Text) {
		f.file(PluginFile, path)
	} else if f.isNew(PluginFile + path) {
		f.addFile(PluginFile, path, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(root.Canonical(nil)))))
	}
	if root != nil {
		f.manifest(plugin, file, root)
	}
}

func (f *fileTaker) file(kind, path string) {
	if !f.isNew(kind + path) {
		return
	}
	if info, err := os.Stat(path); err == nil {
		f.bytes += info.Size()
	}
	if f.isFull() {
		return
	}
	digest, err := Digest(path)
	if err != nil {
		file := source.At(f.project.Root, path)
		file.Err = source.Fault(path, err)
		f.unreadable(file)
		return
	}
	start := source.ReadStart(f.project.Root, path, 2)
	if slices.Contains(scriptEndings, filepath.Ext(path)) || start != nil && start.Text == "#!" {
		f.code[path] = true
	}
	f.addFile(kind, path, digest)
}

func (f *fileTaker) addFile(kind, path, digest string) {
	f.Items = append(f.Items, fileItem(Item{File: source.At(f.project.Root, path), Scope: settings.Project}, kind, digest))
}

// fileItem is an item that is named after its file, and has a digest for a value.
func fileItem(item Item, kind, digest string) Item {
	item.Kind, item.Name = kind, item.File.Name
	item.Value = &jsontree.Node{Kind: jsontree.String, Text: digest}
	return item
}

// Digest returns what is recorded of a file.
func Digest(path string) (string, error) {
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
