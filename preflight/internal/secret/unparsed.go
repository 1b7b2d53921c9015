package secret

import (
	"strings"

	"claude-preflight/preflight/internal/lazy"
)

// blockKey matches the keys under which any value can be a credential.
const blockKey = `(?i)\b(?:env|headers|args)['"]?\s*`

var (
	blockInYAML = lazy.Regexp(blockKey + `:`)
	blockInJSON = lazy.Regexp(blockKey + `[:{=[]`)
)

// InFrontmatter returns the places in frontmatter that may hold credentials. It goes by lines and their indentation,
// so that it works on broken YAML too.
func InFrontmatter(text string) []Span {
	var spans []Span
	offset, blockIndent, inFlow := 0, -1, false
	for line := range strings.Lines(text) {
		start, end := offset, offset+len(line)
		offset = end
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		isItem := strings.HasPrefix(content, "- ") || strings.TrimSpace(content) == ""
		if blockIndent >= 0 && (indent > blockIndent || isItem || inFlow) {
			spans = append(spans, Span{Start: start, End: end})
			continue
		}

		blockIndent = -1
		spans = append(spans, findBetween(text, start, end)...)
		match := blockInYAML().FindStringIndex(line)
		if match != nil {
			blockIndent = indent
			inFlow = strings.Count(line, "{")+strings.Count(line, "[") > strings.Count(line, "}")+strings.Count(line, "]")
			spans = append(spans, Span{Start: start + match[1], End: end})
		}
	}
	return Merge(spans)
}

// NearFault returns the credentials around the offset at which JSON stops being valid.
func NearFault(text string, offset int) []Span {
	const reach = 1 << 10
	return findBetween(text, max(0, offset-reach), min(len(text), offset+reach))
}

// FromFirstBlock is for JSON in which we cannot tell where a value ends. It returns all from the first key
// that can hold credentials, if there is one.
func FromFirstBlock(text string) []Span {
	match := blockInJSON().FindStringIndex(text)
	if match == nil {
		return nil
	}
	return []Span{{match[0], len(text) + 1}}
}

func findBetween(text string, start, end int) []Span {
	spans := find(text[start:end])
	for i, span := range spans {
		spans[i] = Span{start + span.Start, start + span.End}
	}
	return spans
}
