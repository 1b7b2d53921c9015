package checks

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// locate marks a member's key and value, or a value that has no key.
func locate(file *settings.File, node *jsontree.Node) finding.Location {
	if node.KeySpan == (source.Span{}) {
		return file.Locate(node.Span)
	}
	return file.Locate(source.Span{Start: node.KeySpan.Start, End: node.Span.End})
}

func sourceOf(file *settings.File, node *jsontree.Node) string {
	return file.Text[node.Span.Start:node.Span.End]
}

// isOtherThan reports whether a value is there, and is not of this kind.
func isOtherThan(node *jsontree.Node, kind jsontext.Kind) bool { return node != nil && !node.Is(kind) }

// holdsStrings reports whether a value is absent, or else of this kind with nothing but strings in it.
func holdsStrings(node *jsontree.Node, kind jsontext.Kind) bool {
	isOther := func(child *jsontree.Node) bool { return !child.Is(jsontree.String) }
	return node == nil || node.Is(kind) && !slices.ContainsFunc(slices.Concat(node.Members(), node.Items()), isOther)
}
