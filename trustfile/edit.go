package trustfile

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Edit is one change to one value of a JSON file.
type Edit struct {
	// Action says what to do with the value.
	Action Action
	// Path is the keys that lead to the value. Missing objects on the way are made.
	Path []string
	// Item is the string that AddItem or RemoveItem is about.
	Item string
}

// Action is what an [Edit] does.
type Action int

const (
	// SetTrue makes the value true.
	SetTrue Action = iota
	// SetFalse makes the value false if it is true.
	SetFalse
	// AddItem puts the item in an array that lacks it.
	AddItem
	// RemoveItem takes the item out of an array.
	RemoveItem
	// Prune removes an object or array that holds nothing but what other edits of the same call are about.
	Prune
)

// String names the value, as in projects["/app"].hasTrustDialogAccepted. It leaves out the item, which can be secret.
func (e Edit) String() string {
	isNoLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	var name strings.Builder
	for _, key := range e.Path {
		if key != "" && !strings.ContainsFunc(key, isNoLetter) {
			name.WriteString("." + key)
		} else {
			name.WriteString("[" + quote(key) + "]")
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

func (e Edit) isAboutItem() bool { return e.Action == AddItem || e.Action == RemoveItem }

// steps leads to the value, or to the item in it. Its strings are as they will be read back from the file.
func (e Edit) steps() []string {
	var steps []string
	for _, key := range e.Path {
		steps = append(steps, string([]rune(key)))
	}
	if e.isAboutItem() {
		steps = append(steps, string([]rune(e.Item)))
	}
	return steps
}

// parentKind is the kind of value that holds the step at this depth.
func (e Edit) parentKind(depth int) jsontext.Kind {
	if depth == len(e.Path) {
		return '['
	}
	return '{'
}

func wantedBy(edits []Edit) wanted {
	want := wanted{}
	for _, e := range edits {
		want.add(e.steps()...)
	}
	return want
}

// find returns the value or item that an edit is about, or nil. A value of the wrong kind on the way is a flaw.
func (d *document) find(e Edit) (*node, *flaw) {
	n := d.root
	for depth, step := range e.steps() {
		if !n.canBe(e.parentKind(depth)) {
			return nil, wrongKind(n, e.Path[:depth], e.parentKind(depth))
		}
		n = n.child(step)
	}
	return n, nil
}

func wrongKind(n *node, path []string, want jsontext.Kind) *flaw {
	shape := "an object"
	if want == '[' {
		shape = "an array"
	}
	return &flaw{n.start, fmt.Sprintf("has a value at %s that is not %s", Edit{Path: path}, shape)}
}

// isNeeded reports whether an edit would change the value that find returned for it.
func (e Edit) isNeeded(n *node) bool {
	switch e.Action {
	case SetTrue:
		return !n.is('t')
	case SetFalse:
		return n.is('t')
	case AddItem:
		return n == nil
	case RemoveItem:
		return n != nil
	default:
		// Without the last of two duplicates, the earlier one would count.
		return (n.is('{') || n.is('[')) && !n.hasOthers && n.earlier == nil
	}
}

// change is what edits do to a node.
type change struct {
	// literal takes the value's place.
	literal string
	// added names the new children in order, and becomes is the kind of value that they go into.
	added   []string
	becomes jsontext.Kind
	removed bool
}

// mark notes a needed edit in the tree.
func (d *document) mark(e Edit) {
	n := d.root
	for depth, step := range e.steps() {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		if n.children[step] == nil {
			n.children[step] = &node{}
			n.added = append(n.added, step)
			n.becomes = e.parentKind(depth)
		}
		n = n.children[step]
	}
	switch e.Action {
	case SetTrue:
		n.literal = "true"
	case SetFalse:
		n.literal = "false"
	case AddItem:
		n.literal = quote(e.Item)
	case RemoveItem, Prune:
		n.removed = true
	}
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced, and still quoted.
	return string(quoted)
}
