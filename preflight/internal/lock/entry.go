package lock

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// linked is the kind of an entry for an item that lies behind a link out of the tracked files.
const linked = "linked"

// Entry is one item as it is stored.
type Entry struct {
	Kind  string         `json:"kind"`
	Scope settings.Scope `json:"scope"`
	Name  string         `json:"name"`
	// Value is as much of the value as may be shown. If that is not all, Digest stands for the whole.
	Value  jsontext.Value `json:"value,omitzero"`
	Digest string         `json:"digest,omitzero"`
}

// identity is all of an entry, in a form that compares.
type identity struct {
	slot
	value, digest string
}

// slot is the part of an entry that stays when its value changes.
type slot struct {
	kind  string
	scope settings.Scope
	name  string
}

func (e Entry) slot() slot { return slot{e.Kind, e.Scope, e.Name} }

func slotOf(item inventory.Item) slot { return slot{item.Kind, item.Scope, item.Name} }

func (e Entry) identity() identity { return identity{e.slot(), canonical(string(e.Value)), e.Digest} }

// canonical gives one spelling to numbers too. A value that has none is compared as it is.
func canonical(text string) string {
	value := jsontext.Value(text)
	if value.Canonicalize() != nil {
		return text
	}
	return string(value)
}

// node returns the value, or nil.
func (e Entry) node() *jsontree.Node {
	node, _ := jsontree.Parse(source.Inline("", string(e.Value)))
	return node
}

func isFile(kind string) bool {
	return kind == inventory.Script || kind == inventory.PluginFile || kind == inventory.Frontmatter
}

// stored returns the entry that a new lock has for an item.
func stored(item inventory.Item) Entry {
	if item.IsPrivate() {
		return sealed(item)
	}
	return entryOf(item)
}

// entryOf returns an entry that shows the item, but for its secrets.
func entryOf(item inventory.Item) Entry {
	entry := Entry{Kind: item.Kind, Scope: item.Scope, Name: strings.ToValidUTF8(item.Name, "\ufffd")}
	if item.Value == nil {
		return entry
	}
	if isFile(item.Kind) {
		entry.Digest = item.Value.Text
		return entry
	}
	whole, shown := item.Value.Canonical(nil), item.Shown()
	if shown != "" {
		entry.Value = jsontext.Value(shown)
	}
	if shown != whole {
		// With the name in it, equal values under two names do not show as equal.
		entry.Digest = inventory.Digest(entry.Name + "=" + canonical(whole))
	}
	return entry
}

// sealed returns an entry that shows nothing of the item but its file.
func sealed(item inventory.Item) Entry {
	whole := jsontree.Quote(item.Kind) + jsontree.Quote(item.Name)
	if item.Value != nil {
		whole += canonical(item.Value.Canonical(nil))
	}
	name := strings.ToValidUTF8(item.ShownFile().Name, "\ufffd")
	return Entry{Kind: linked, Scope: item.Scope, Name: name, Digest: inventory.Digest(whole)}
}
