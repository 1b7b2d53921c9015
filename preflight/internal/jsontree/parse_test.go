package jsontree

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"claude-preflight/preflight/internal/source"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, "b", {"env": {"c": null}}], "a": true}`, "{\"a\": 1, // c\n}",
		`[1,]`, `{"a" 1}`, `"\x"`, "{} {}", "]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := source.Inline("f", text)
		root, err := Parse(file)
		if syntax, ok := errors.AsType[*SyntaxError](err); ok && file.Locate(syntax.Span).Column < 1 {
			t.Fatal("a syntax error has no place")
		}
		if strings.TrimSpace(text) == "" || errors.Is(err, ErrTooComplex) {
			return
		}
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("the standard library disagrees with: %v", err)
		}
		if err == nil {
			checkSpans(t, text, root)
		}
	})
}

// checkSpans checks that the text of each node, parsed alone, is that node.
func checkSpans(t *testing.T, text string, n *Node) {
	alone, err := parse(text[n.Span.Start:n.Span.End])
	if err != nil || alone.Canonical(nil) != n.Canonical(nil) {
		t.Fatalf("span %v: %v", n.Span, err)
	}
	for _, child := range n.Children {
		if key, _ := parse(text[child.KeySpan.Start:child.KeySpan.End]); n.Is(Object) && key.Str() != child.Key {
			t.Fatalf("key span %v", child.KeySpan)
		}
		checkSpans(t, text, child)
	}
}
