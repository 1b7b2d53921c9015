// Package jsontree parses JSON into a tree that keeps positions and duplicate keys.
package jsontree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/source"
)

// The kinds of node that callers tell apart.
const (
	Object jsontext.Kind = '{'
	Array  jsontext.Kind = '['
	String jsontext.Kind = '"'
	Number jsontext.Kind = '0'
	True   jsontext.Kind = 't'
	False  jsontext.Kind = 'f'
)

// Node is a JSON value. Its methods take nil to mean that the value is absent.
type Node struct {
	Kind jsontext.Kind
	Span source.Span
	// Key and KeySpan are set for an object's member.
	Key     string
	KeySpan source.Span
	// Text is a string's value, or the literal of another scalar.
	Text string
	// Children are an array's items, or all of an object's members.
	Children []*Node
	// byKey is set for a large object, so that looking into it stays cheap.
	byKey map[string]*Node
}

// Is reports whether the node is there and of this kind.
func (n *Node) Is(kind jsontext.Kind) bool { return n != nil && n.Kind == kind }

// Str returns a string's value, or "".
func (n *Node) Str() string {
	if !n.Is(String) {
		return ""
	}
	return n.Text
}

// Get follows keys and array indexes. Of duplicate keys the last wins.
func (n *Node) Get(path ...string) *Node {
	for _, step := range path {
		n = n.child(step)
	}
	return n
}

func (n *Node) child(step string) *Node {
	if n.Is(Array) {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(n.Children) {
			return nil
		}
		return n.Children[i]
	}
	if n == nil {
		return nil
	}
	if n.byKey != nil {
		return n.byKey[step]
	}
	for _, member := range slices.Backward(n.Children) {
		if member.Key == step {
			return member
		}
	}
	return nil
}

// Items returns an array's items.
func (n *Node) Items() []*Node {
	if !n.Is(Array) {
		return nil
	}
	return n.Children
}

// OneOrMany returns an array's items, or else the value itself.
func (n *Node) OneOrMany() []*Node {
	if n == nil || n.Is(Array) {
		return n.Items()
	}
	return []*Node{n}
}

// Walk visits the value, and then all the values in it.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Members returns those members of an object that no later duplicate overrides.
func (n *Node) Members() []*Node {
	if !n.Is(Object) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(member *Node) bool { return n.child(member.Key) != member })
}

// Winners maps each key of an object to its last member.
func (n *Node) Winners() map[string]*Node {
	if n.byKey != nil {
		return n.byKey
	}
	last := make(map[string]*Node, len(n.Children))
	for _, member := range n.Children {
		last[member.Key] = member
	}
	return last
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced, and still quoted.
	return string(quoted)
}

// Canonical returns the value as compact JSON with sorted keys. If rewrite returns a text
// for a node, given its parent, that text stands in for the node.
func (n *Node) Canonical(rewrite func(parent, node *Node) string) string {
	var out strings.Builder
	n.write(&out, nil, rewrite)
	return out.String()
}

func (n *Node) write(out *strings.Builder, parent *Node, rewrite func(parent, node *Node) string) {
	if rewrite != nil {
		text := rewrite(parent, n)
		if text != "" {
			out.WriteString(text)
			return
		}
	}
	children, brackets := n.Children, "[]"
	switch n.Kind {
	case Array:
	case Object:
		children, brackets = n.Members(), "{}"
		slices.SortFunc(children, func(a, b *Node) int { return strings.Compare(a.Key, b.Key) })
	case String:
		out.WriteString(Quote(n.Text))
		return
	default:
		out.WriteString(n.Text)
		return
	}
	out.WriteByte(brackets[0])
	for i, child := range children {
		if i > 0 {
			out.WriteByte(',')
		}
		if n.Kind == Object {
			out.WriteString(Quote(child.Key) + ":")
		}
		child.write(out, n, rewrite)
	}
	out.WriteByte(brackets[1])
}
