package skill

import (
	"strings"

	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/source"
)

var mention = lazy.Regexp(`(?i)\b(?:env|headers|args)['"]?\s*:`)

// secretSpans returns the places in frontmatter that may hold credentials. It goes by lines and their indentation,
// so that it works on broken YAML too.
func secretSpans(text string) []source.Span {
	var spans []source.Span
	offset, blockIndent, inFlow := 0, -1, false
	for line := range strings.Lines(text) {
		start, end := offset, offset+len(line)
		offset = end
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		isItem := strings.HasPrefix(content, "- ") || strings.TrimSpace(content) == ""
		if blockIndent >= 0 && (indent > blockIndent || isItem || inFlow) {
			spans = append(spans, source.Span{Start: start, End: end})
			continue
		}

		blockIndent = -1
		for _, span := range secret.Find(line) {
			spans = append(spans, source.Span{Start: start + span.Start, End: start + span.End})
		}
		match := mention().FindStringIndex(line)
		if match != nil {
			blockIndent = indent
			inFlow = strings.Count(line, "{")+strings.Count(line, "[") > strings.Count(line, "}")+strings.Count(line, "]")
			spans = append(spans, source.Span{Start: start + match[1], End: end})
		}
	}
	return secret.Merge(spans)
}
