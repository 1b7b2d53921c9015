package skill

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/source"
)

const (
	fence = "---"
	// MaxFrontmatter bounds what is given to the YAML parser.
	MaxFrontmatter = 64 << 10
)

// The fields that bear on permissions.
const (
	AllowedTools    = "allowed-tools"
	DisallowedTools = "disallowed-tools"
)

// Fault is a reason for claude to load a skill's body and none of its frontmatter.
type Fault int

// The faults.
const (
	Sound Fault = iota
	LateFence
	Unclosed
	FenceInside
	BadYAML
	// RepairNeedsLF is for YAML that claude has to repair, which some releases cannot do with CRLF line ends.
	RepairNeedsLF
	// TooLong frontmatter may well load, but was not read.
	TooLong
)

// Frontmatter is the fields at the top of a file. They are there even if a fault loses them.
type Frontmatter struct {
	Fields  []Field
	Fault   Fault
	FaultAt source.Span
}

// Field is one top-level key.
type Field struct {
	Key  string
	Span source.Span // from the key to the end of its line
	// Value is nil if it is not YAML, even on its own.
	Value *yaml.Node
}

// Field returns the last field with this key, or nil.
func (f Frontmatter) Field(key string) (last *Field) {
	for i := range f.Fields {
		if f.Fields[i].Key == key {
			last = &f.Fields[i]
		}
	}
	return last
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
		if item = resolve(item); !seen[item] {
			seen[item], tools = true, append(tools, rule.Split(item.Value)...)
		}
	}
	return tools
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// head returns as much of a file as can be frontmatter.
func head(text string) string {
	start := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	if !strings.HasPrefix(text[start:], fence) {
		return ""
	}
	text = text[:min(len(text), MaxFrontmatter+1)]
	if start < len(text) {
		if end := strings.Index(text[start:], "\n"+fence); end >= 0 {
			return text[:start+end+1+len(fence)]
		}
	}
	return text
}

func parse(text string) (f Frontmatter) {
	open := strings.Index(text, fence)
	first, body, _ := strings.Cut(text[max(open, 0):], "\n")
	if open < 0 || strings.TrimSpace(first) != fence {
		return f
	}
	start := len(text) - len(body)
	body, closed := strings.CutSuffix(body, fence)
	f.FaultAt = source.Span{Start: open, End: open + len(fence)}
	switch {
	case len(text) > MaxFrontmatter:
		f.Fault = TooLong
		return f
	case open > 0:
		f.Fault = LateFence
	case !closed:
		f.Fault = Unclosed
	}

	mapping := decode(body)
	if mapping == nil {
		if mapping = decode(repair(body)); mapping != nil && f.Fault == Sound && strings.Contains(body, "\r\n") && !strings.Contains(body, "\t") {
			f.Fault = RepairNeedsLF
		}
	}
	lines := lineSpans(body, start)
	if mapping == nil {
		broken := f.salvage(text, lines)
		if f.Fault == Sound {
			f.Fault, f.FaultAt = BadYAML, broken
		}
		return f
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		f.Fields = append(f.Fields, Field{resolve(key).Value, lines[min(key.Line, len(lines))-1], resolve(mapping.Content[i+1])})
	}
	// Claude ends the frontmatter at the first three dashes, wherever they stand.
	if inside := strings.Index(body, fence); inside >= 0 && f.Fault == Sound {
		f.Fault, f.FaultAt = FenceInside, source.Span{Start: start + inside, End: start + inside + len(fence)}
	}
	return f
}

func lineSpans(body string, offset int) []source.Span {
	var spans []source.Span
	for line := range strings.SplitSeq(body, "\n") {
		spans = append(spans, source.Span{Start: offset, End: offset + len(strings.TrimSuffix(line, "\r"))})
		offset += len(line) + 1
	}
	return spans
}

// decode returns nil unless text is a mapping, or blank.
func decode(text string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil
	}
	if len(document.Content) == 0 {
		return &yaml.Node{}
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	return document.Content[0]
}

// repair gives YAML the second chance that claude gives it: tabs that indent become spaces,
// and a one-line value with special characters is quoted. Lines keep their numbers.
func repair(body string) string {
	var repaired strings.Builder
	for line := range strings.Lines(body) {
		line = strings.TrimRight(line, "\r\n")
		key, value, isField := strings.Cut(line, ": ")
		value = strings.TrimSpace(value)
		if indented := strings.TrimLeft(line, "\t"); indented != line {
			line = strings.Repeat("  ", len(line)-len(indented)) + indented
		} else if isField && isKey(key) && needsQuotes(value) {
			line = key + ": " + strconv.Quote(value)
		}
		repaired.WriteString(line + "\n")
	}
	return repaired.String()
}

func isKey(text string) bool {
	return text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz_-") == ""
}

func needsQuotes(value string) bool {
	isQuoted := len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1]
	isSpecial := strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": ")
	isList := strings.HasPrefix(value, "[") && decode("key: "+value) != nil
	isBlock := strings.Trim(value, "|>+-") == ""
	return isSpecial && !isQuoted && !isList && !isBlock
}

// salvage reads each field on its own, and returns the place of the first that is broken.
func (f *Frontmatter) salvage(text string, lines []source.Span) source.Span {
	for _, line := range lines {
		if key, _, ok := strings.Cut(text[line.Start:line.End], ":"); ok && isKey(strings.Trim(key, `"'`)) {
			f.Fields = append(f.Fields, Field{Key: strings.Trim(key, `"'`), Span: line})
		}
	}
	broken := f.FaultAt
	end := lines[len(lines)-1].End
	for i := len(f.Fields) - 1; i >= 0; i-- {
		field := &f.Fields[i]
		alone := text[field.Span.Start:end]
		mapping := decode(alone)
		if mapping == nil {
			mapping = decode(repair(alone))
		}
		if mapping != nil && len(mapping.Content) > 1 {
			field.Value = mapping.Content[1]
		} else {
			broken = field.Span
		}
		end = field.Span.Start
	}
	return broken
}
