// Package lock records the reviewed grants and restrictions, and finds what has changed since.
package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/settings"
)

const version = 1

// ErrNewer is for a lock of a format that this release does not know.
var ErrNewer = errors.New("it has a newer format; update claude-preflight")

// ErrCorrupt is for text that is no lock.
var ErrCorrupt = errors.New("it is corrupt, or not a lock file; restore it, or remove it and run `claude-preflight lock`")

// Lock is the content of a lock file.
type Lock struct {
	Version      int     `json:"version"`
	AllScopes    bool    `json:"all_scopes"`
	Grants       []Entry `json:"grants"`
	Restrictions []Entry `json:"restrictions"`
}

// Entry is one item as it is stored.
type Entry struct {
	Kind  string         `json:"kind"`
	Scope settings.Scope `json:"scope"`
	Name  string         `json:"name"`
	Value jsontext.Value `json:"value,omitzero"`
}

// identity is all of an entry, in a form that compares.
type identity struct {
	slot
	value string
}

// slot is the part of an entry that stays when its value changes.
type slot struct {
	kind  string
	scope settings.Scope
	name  string
}

func (e Entry) identity() identity {
	value := e.Value.Clone()
	_ = value.Canonicalize() // One that cannot be is compared as it is.
	return identity{slot{e.Kind, e.Scope, e.Name}, string(value)}
}

func entryOf(item inventory.Item) Entry {
	entry := Entry{Kind: item.Kind, Scope: item.Scope, Name: item.Name}
	if item.Value != "" {
		entry.Value = jsontext.Value(item.Value)
	}
	return entry
}

// New makes the lock that these items match.
func New(items []inventory.Item, allScopes bool) (Lock, error) {
	l := Lock{Version: version, AllScopes: allScopes}
	for _, item := range items {
		switch {
		case item.Kind == inventory.Unreadable:
			return Lock{}, fmt.Errorf("%s cannot be read, so it cannot be reviewed; correct it (`claude-preflight audit` may say how)", item.Name)
		case item.Effect&inventory.Restricts != 0:
			l.Restrictions = append(l.Restrictions, entryOf(item))
		default:
			l.Grants = append(l.Grants, entryOf(item))
		}
	}
	l.Grants, l.Restrictions = sorted(l.Grants), sorted(l.Restrictions)
	return l, nil
}

func sorted(entries []Entry) []Entry {
	compare := func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name), bytes.Compare(a.Value, b.Value))
	}
	slices.SortFunc(entries, compare)
	return slices.CompactFunc(entries, func(a, b Entry) bool { return compare(a, b) == 0 })
}

// Encode writes one entry a line, so that a diff shows whole entries.
func (l Lock) Encode() ([]byte, error) {
	out := fmt.Appendf(nil, "{\n  \"version\": %d,\n  \"all_scopes\": %t", l.Version, l.AllScopes)
	for i, entries := range [][]Entry{l.Grants, l.Restrictions} {
		out = fmt.Appendf(out, ",\n  %q: [", []string{"grants", "restrictions"}[i])
		for _, entry := range entries {
			line, err := json.Marshal(entry, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.AllowInvalidUTF8(true))
			if err != nil {
				return nil, err
			}
			out = fmt.Appendf(out, "\n    %s,", line)
		}
		out = append(bytes.TrimSuffix(out, []byte(",")), "\n  ]"...)
	}
	return append(out, "\n}\n"...), nil
}

// Decode reads a lock. Its errors do not quote the text.
func Decode(text string) (Lock, error) {
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal([]byte(text), &header) == nil && header.Version > version {
		return Lock{}, ErrNewer
	}
	var l Lock
	if json.Unmarshal([]byte(text), &l, json.RejectUnknownMembers(true)) != nil || l.Version != version || l.Grants == nil || l.Restrictions == nil {
		return Lock{}, ErrCorrupt
	}
	return l, nil
}

// Covers reports whether the lock has an entry of this scope.
func (l Lock) Covers(scope settings.Scope) bool {
	return slices.ContainsFunc(slices.Concat(l.Grants, l.Restrictions), func(e Entry) bool { return e.Scope == scope })
}
