package trustfile

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const (
	projectsKey = "projects"
	trustKey    = "hasTrustDialogAccepted"
)

// EntryPath returns the path to a trust key's entry in the config, or to a value in it.
func EntryPath(key string, inside ...string) []string {
	return append([]string{projectsKey, key}, inside...)
}

// TrustEdits returns the edits that grant or clear the trust of keys, for a write that changes other values too.
func TrustEdits(keys []string, trusted bool) []Edit {
	action := SetFalse
	if trusted {
		action = SetTrue
	}
	var edits []Edit
	for _, key := range keys {
		edits = append(edits, Edit{Action: action, Path: EntryPath(key, trustKey)})
	}
	return edits
}

// IsTrust reports whether the edit is one of [TrustEdits].
func (e Edit) IsTrust() bool {
	return len(e.Path) == 3 && e.Path[0] == projectsKey && e.Path[2] == trustKey
}

func keysOf(trustEdits []Edit) []string {
	var keys []string
	for _, e := range trustEdits {
		keys = append(keys, e.Path[1])
	}
	return keys
}

// Trusted reports whether a key is trusted. It takes no lock and writes nothing.
func (c Config) Trusted(key string) (bool, error) {
	pending, err := c.Pending(context.Background(), []string{key}, true)
	return err == nil && len(pending) == 0, err
}

// Pending returns those of keys whose trust is not yet as wanted. It takes no lock and writes nothing.
func (c Config) Pending(ctx context.Context, keys []string, trusted bool) ([]string, error) {
	needed, err := c.Needed(ctx, TrustEdits(keys, trusted))
	return keysOf(needed), err
}

// Change tells what [Config.Set] did.
type Change struct {
	// Keys are the keys whose trust changed.
	Keys []string
	// InPlace is true if the file could not be replaced, so that the write was not atomic.
	InPlace bool
}

// Set grants or clears the trust of all keys in one write, as [Config.Apply] does.
func (c Config) Set(ctx context.Context, keys []string, trusted bool) (Change, error) {
	applied, err := c.Apply(ctx, TrustEdits(keys, trusted))
	return Change{Keys: keysOf(applied.Edits), InPlace: applied.InPlace}, err
}

// Stale returns the trusted keys whose directories no longer exist.
func (c Config) Stale(ctx context.Context) ([]string, error) {
	return c.keysWhere(ctx, func(key string, isTrusted bool) bool { return isTrusted && isGone(key) })
}

// Gone returns the keys, trusted or not, whose directories no longer exist.
func (c Config) Gone(ctx context.Context) ([]string, error) {
	return c.keysWhere(ctx, func(key string, _ bool) bool { return isGone(key) })
}

func (c Config) keysWhere(ctx context.Context, counts func(key string, isTrusted bool) bool) ([]string, error) {
	entries, err := c.entries(ctx, wanted{trustKey: {}})
	var keys []string
	for key, entry := range entries {
		if entry.is('{') && counts(key, entry.child(trustKey).is('t')) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, err
}

// Lists returns the sorted strings of the array with this name, for each key whose entry has one.
func (c Config) Lists(ctx context.Context, name string) (map[string][]string, error) {
	entries, err := c.entries(ctx, wanted{name: {anyKey: {}}})
	lists := map[string][]string{}
	for key, entry := range entries {
		list := entry.child(name)
		if list.is('[') {
			lists[key] = slices.Sorted(maps.Keys(list.children))
		}
	}
	return lists, err
}

// entries returns each key's entry, with what is wanted inside it.
func (c Config) entries(ctx context.Context, inside wanted) (map[string]*node, error) {
	doc, err := c.load(ctx, wanted{projectsKey: {anyKey: inside}})
	if err != nil {
		return nil, err
	}
	projects := doc.root.child(projectsKey)
	if projects == nil {
		return nil, nil
	}
	if !projects.canBe('{') {
		return nil, c.corrupt(doc.data, wrongKind(projects, []string{projectsKey}, '{'))
	}
	return projects.children, nil
}

func isGone(key string) bool {
	_, err := os.Stat(KeyDir(key))
	return filepath.IsAbs(KeyDir(key)) && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR))
}
