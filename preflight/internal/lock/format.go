// Package lock records what configures claude, as it was reviewed, and finds what has changed since.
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
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

const (
	version = 2
	// An entry takes far more memory than its text can be short.
	maxEntries = 100_000
)

var (
	// ErrCorrupt is for text that is no lock.
	ErrCorrupt = errors.New("it is corrupt, or not a lock file; restore it, or remove it and run `claude-preflight lock`")

	errNewer    = errors.New("it has a newer format; update claude-preflight")
	errTooLarge = errors.New("the lock would be larger than the 16 MiB that can be read; declare less")
	errTooMany  = errors.New("a lock can hold at most 100,000 entries; declare less")
)

// Lock is the content of a lock file. Its lists only sort the entries for the reader.
type Lock struct {
	Version      int     `json:"version"`
	AllScopes    bool    `json:"all_scopes"`
	Grants       []Entry `json:"grants"`
	Restrictions []Entry `json:"restrictions"`
	// Other is what we do not know to grant or to restrict.
	Other []Entry `json:"other"`
}

func (l Lock) entries() []Entry { return slices.Concat(l.Grants, l.Restrictions, l.Other) }

// New makes the lock that these items match.
func New(items []inventory.Item, allScopes bool) (Lock, error) {
	l := Lock{Version: version, AllScopes: allScopes}
	for _, item := range items {
		entry := stored(item)
		switch {
		case item.Kind == inventory.Unreadable:
			const cure = "correct it (`claude-preflight audit` may say how)"
			return Lock{}, fmt.Errorf("%s cannot be read, so it cannot be reviewed; %s", entry.Name, cure)
		case item.Restricts:
			l.Restrictions = append(l.Restrictions, entry)
		case item.Grants:
			l.Grants = append(l.Grants, entry)
		default:
			l.Other = append(l.Other, entry)
		}
	}
	l.Grants, l.Restrictions, l.Other = sorted(l.Grants), sorted(l.Restrictions), sorted(l.Other)
	return l, nil
}

func sorted(entries []Entry) []Entry {
	compare := func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name),
			bytes.Compare(a.Value, b.Value), cmp.Compare(a.Digest, b.Digest))
	}
	slices.SortFunc(entries, compare)
	return slices.CompactFunc(entries, func(a, b Entry) bool { return compare(a, b) == 0 })
}

// Encode writes one entry a line, so that a diff shows whole entries. It fails unless the result can be read back.
func (l Lock) Encode() ([]byte, error) {
	style := json.JoinOptions(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	out := fmt.Appendf(nil, "{\n  \"version\": %d,\n  \"all_scopes\": %t", l.Version, l.AllScopes)
	names := []string{"grants", "restrictions", "other"}
	for i, entries := range [][]Entry{l.Grants, l.Restrictions, l.Other} {
		out = fmt.Appendf(out, ",\n  %q: [", names[i])
		for _, entry := range entries {
			line, err := json.Marshal(entry, style)
			if err != nil {
				return nil, fmt.Errorf("cannot record %s %s: %w", entry.Kind, entry.Name, err)
			}
			out = fmt.Appendf(out, "\n    %s,", line)
		}
		out = append(bytes.TrimSuffix(out, []byte(",")), "\n  ]"...)
	}
	out = append(out, "\n}\n"...)
	if len(out) > source.MaxSize {
		return nil, errTooLarge
	}
	_, err := Decode(string(out))
	return out, err
}

// Decode reads a lock of any format so far. Its errors do not quote the text.
func Decode(text string) (Lock, error) {
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal([]byte(text), &header) == nil && header.Version > version {
		return Lock{}, errNewer
	}
	var l Lock
	entries := 0
	count := json.UnmarshalFromFunc(func(*jsontext.Decoder, *Entry) error {
		entries++
		if entries > maxEntries {
			return errTooMany
		}
		return errors.ErrUnsupported // This has the entry decoded as usual.
	})
	err := json.Unmarshal([]byte(text), &l, json.RejectUnknownMembers(true), json.WithUnmarshalers(count))
	if entries > maxEntries {
		return Lock{}, errTooMany
	}
	// A lock that calls itself format 1 is compared less strictly, so it has to look like one.
	if err != nil || l.Version < 1 || l.Grants == nil || l.Restrictions == nil || (l.Other == nil) != (l.Version == 1) {
		return Lock{}, ErrCorrupt
	}
	return l, nil
}

// Files returns the settings files that a lock is about: those that come with the repository.
func (l Lock) Files(p *project.Project) []*settings.File {
	hasLocal := slices.ContainsFunc(l.entries(), func(e Entry) bool { return e.Scope == settings.Local })
	return slices.DeleteFunc(slices.Clone(p.Files), func(file *settings.File) bool {
		switch {
		case file.Reach == settings.Above:
			return true
		case file.Scope == settings.Local && hasLocal, l.AllScopes:
			return !file.Scope.InRepository() && file.Scope != settings.User
		}
		return !inventory.NeedsTrust(p, file)
	})
}
