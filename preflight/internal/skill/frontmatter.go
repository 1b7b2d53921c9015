package skill

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"claude-preflight/preflight/internal/source"
)

const (
	fence = "---"
	// maxFrontmatter bounds what is given to the YAML parser.
	maxFrontmatter = 64 << 10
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
	// IsExact is false if claude may read other fields than these.
	IsExact bool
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

// isSpace is what claude takes for white space around a fence.
func isSpace(char rune) bool { return unicode.IsSpace(char) || char == '\ufeff' }

// head returns as much of a file as can be frontmatter.
func head(text string) string {
	start := len(text) - len(strings.TrimLeftFunc(text, isSpace))
	if !strings.HasPrefix(text[start:], fence) {
		return ""
	}
	text = text[:min(len(text), maxFrontmatter+1)]
	end := strings.Index(text[min(start, len(text)):], "\n"+fence)
	if end < 0 {
		return text
	}
	return text[:start+end+1+len(fence)]
}

func parse(text string) Frontmatter {
	open := strings.Index(text, fence)
	first, body, _ := strings.Cut(text[max(open, 0):], "\n")
	if open < 0 || strings.TrimFunc(first, isSpace) != fence {
		return Frontmatter{IsExact: text == ""}
	}
	start := len(text) - len(body)
	body, closed := strings.CutSuffix(body, fence)
	f := Frontmatter{FaultAt: source.Span{Start: open, End: open + len(fence)}}
	switch {
	case len(text) > maxFrontmatter:
		f.Fault = TooLong
		return f
	case open > 0:
		f.Fault = LateFence
	case !closed:
		f.Fault = Unclosed
	}

	mapping, isRepaired := decodeOrRepair(body)
	if isRepaired && strings.Contains(body, "\r\n") && !strings.Contains(body, "\t") {
		f.blame(RepairNeedsLF, f.FaultAt)
	}
	lines := lineSpans(body, start)
	if mapping == nil {
		f.blame(BadYAML, f.salvage(text, lines))
		return f
	}
	keys := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := resolve(pair[0]).Value
		keys[key] = true
		f.Fields = append(f.Fields, Field{key, lines[min(pair[0].Line, len(lines))-1], resolve(pair[1])})
	}
	// Claude ends the frontmatter at the first three dashes, wherever they stand.
	inside := strings.Index(body, fence)
	if inside >= 0 {
		f.blame(FenceInside, source.Span{Start: start + inside, End: start + inside + len(fence)})
	}
	// A merge key can bring in any field.
	isPlain := inside < 0 && len(keys) == len(f.Fields) && !keys["<<"] && !hasOddCharacters(text)
	f.IsExact = isPlain && (f.Fault == Sound || f.Fault == RepairNeedsLF)
	return f
}

// blame keeps the first fault.
func (f *Frontmatter) blame(fault Fault, at source.Span) {
	if f.Fault == Sound {
		f.Fault, f.FaultAt = fault, at
	}
}

// hasOddCharacters looks for those that one YAML parser takes for a line break or a space, and another does not.
func hasOddCharacters(text string) bool {
	return strings.ContainsAny(strings.ReplaceAll(text, "\r\n", "\n"), "\r\v\f\u0085\u2028\u2029\ufeff")
}

func lineSpans(body string, offset int) []source.Span {
	var spans []source.Span
	for line := range strings.SplitSeq(body, "\n") {
		spans = append(spans, source.Span{Start: offset, End: offset + len(strings.TrimSuffix(line, "\r"))})
		offset += len(line) + 1
	}
	return spans
}

// decodeOrRepair returns the mapping that claude makes of text, or nil.
func decodeOrRepair(text string) (mapping *yaml.Node, isRepaired bool) {
	mapping = decode(text)
	if mapping != nil {
		return mapping, false
	}
	mapping = decode(repair(text))
	return mapping, mapping != nil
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
		indented := strings.TrimLeft(line, "\t")
		if indented != line {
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
		key, _, hasColon := strings.Cut(text[line.Start:line.End], ":")
		key = strings.Trim(key, `"'`)
		if hasColon && isKey(key) {
			f.Fields = append(f.Fields, Field{Key: key, Span: line})
		}
	}
	broken := f.FaultAt
	end := lines[len(lines)-1].End
	for i := len(f.Fields) - 1; i >= 0; i-- {
		field := &f.Fields[i]
		mapping, _ := decodeOrRepair(text[field.Span.Start:end])
		if mapping != nil && len(mapping.Content) > 1 {
			field.Value = mapping.Content[1]
		} else {
			broken = field.Span
		}
		end = field.Span.Start
	}
	return broken
}
