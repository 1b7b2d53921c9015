package skill

import (
	"slices"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/source"
)

// Field is one top-level key.
type Field struct {
	Key  string
	Span source.Span // from the key to the end of its line
	// Value is nil if it is not YAML, even on its own.
	Value *yaml.Node
}

// Text returns a scalar's value.
func (f *Field) Text() string {
	if f == nil || f.Value == nil {
		return ""
	}
	return f.Value.Value
}

// Tools returns the rules in a field that is a list, or a string of them.
func (f *Field) Tools() []string {
	if f == nil || f.Value == nil || f.Value.Kind == yaml.MappingNode {
		return nil
	}
	tools := rule.Split(f.Text())
	seen := map[*yaml.Node]bool{} // Aliases could multiply one long item.
	for _, item := range f.Value.Content {
		item = resolve(item)
		if !seen[item] {
			tools = append(tools, rule.Split(item.Value)...)
		}
		seen[item] = true
	}
	return tools
}

// JSON returns the value under its key, or nil for one that JSON cannot hold. Its spans are not places in the file.
func (f *Field) JSON() *jsontree.Node {
	var value any // YAML of no fixed shape
	if f == nil || f.Value == nil || f.Value.Decode(&value) != nil {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	node, _ := jsontree.Parse(source.Inline("", string(text)))
	if node != nil {
		node.Key = f.Key
	}
	return node
}

// Members returns the fields of a mapping, with those whose key stands twice. They have no places of their own.
func (f *Field) Members() []Field {
	if f.Value == nil || f.Value.Kind != yaml.MappingNode {
		return nil
	}
	var members []Field
	for pair := range slices.Chunk(f.Value.Content, 2) {
		members = append(members, Field{resolve(pair[0]).Value, f.Span, resolve(pair[1])})
	}
	return members
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// weigh counts the values in a node with its aliases written out. It stops soon after the limit.
func weigh(node *yaml.Node, limit int) int {
	weight := 0
	for pending := []*yaml.Node{node}; node != nil && len(pending) > 0 && weight <= limit; {
		next := resolve(pending[len(pending)-1])
		pending = append(pending[:len(pending)-1], next.Content...)
		weight += len(next.Content) + len(next.Value)/bytesPerValue
	}
	return weight + 1
}
