package project

import (
	"strings"
	"testing"
)

func TestMentionsAreFoundInTextOnly(t *testing.T) {
	for markdown, want := range map[string]string{
		"@a see @b/c.md, **@d** [@e](x) me@host (@f) @g\\ h": "a|b/c.md,|d|e|g\\ h",
		"`a @b` ``@c`` `over\ntwo @d` @e":                    "e",
		"an odd ` mark\n\n@a and `":                          "a",
		"```sh\n@a\n~~~\n@b\n```\n@c":                        "c",
		"````\r\n```\r\n@a\r\n````\r\n@b\r\n":                "b",
		"text\n    @a\n\n    @b\n\n- item\n\n    @c":         "a|c",
		"<!-- @a\n\n@b --> @c <!-- @d":                       "c",
		"---\npaths: x @a\n---\n@b":                          "b",
	} {
		var words []string
		for found := range mentions(markdown) {
			words = append(words, found.word)
		}
		if strings.Join(words, "|") != want {
			t.Errorf("%q mentions %q", markdown, words)
		}
	}
}

func FuzzMentions(f *testing.F) {
	f.Add("---\n---\n- @a `@b`\n\n    @c\n```\n<!--")
	f.Fuzz(func(t *testing.T, markdown string) {
		for found := range mentions(markdown) {
			if !strings.HasPrefix(markdown[found.start-1:], "@"+found.word) {
				t.Fatalf("%q is not at %d", found.word, found.start)
			}
		}
	})
}
