package skill

import (
	"strings"
	"testing"
)

func FuzzFrontmatter(f *testing.F) {
	for _, seed := range []string{
		"---\nallowed-tools: Read\n---\n", "\n---\r\na: b: c\r\nallowed-tools:\r\n\t- &x Bash(a *)\r\n---",
		"---\n[\n", "---\n---", "---\na: [a] [b] --- c\n---",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		kept := head(text)
		frontmatter := parse(kept)
		if !strings.HasPrefix(text, kept) || frontmatter.FaultAt.End > len(kept) {
			t.Fatalf("kept %q, with a fault at %v", kept, frontmatter.FaultAt)
		}
		for _, field := range frontmatter.Fields {
			if field.Tools(); strings.Contains(kept[field.Span.Start:field.Span.End], "\n") {
				t.Fatalf("the place of %q is not on one line", field.Key)
			}
		}
	})
}
