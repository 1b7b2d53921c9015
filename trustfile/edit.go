package trustfile

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type splice struct {
	start, end int
	text       string
}

// edit returns the new content in pieces, most of which are the old bytes, not copies of them.
// The first piece is the unchanged beginning.
func (d *document) edit(keys []string, trusted bool) [][]byte {
	style := d.style()
	flag := strconv.FormatBool(trusted)
	flagMember := style.member(3, trustKey, flag)

	var splices []splice
	var newEntries []string
	for _, key := range keys {
		switch entry := d.entries[key]; {
		case entry.flag.kind != 0:
			splices = append(splices, splice{entry.flag.start, entry.flag.end, flag})
		case entry.kind != 0:
			splices = append(splices, style.add(entry.value, 3, flagMember))
		default:
			newEntries = append(newEntries, style.member(2, key, style.object(3, flagMember)))
		}
	}
	switch members := strings.Join(newEntries, ","); {
	case members == "":
	case d.projects.kind != 0:
		splices = append(splices, style.add(d.projects, 2, members))
	default:
		splices = append(splices, style.add(d.root, 1, style.member(1, projectsKey, style.object(2, members))))
	}

	slices.SortFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var pieces [][]byte
	done := 0
	for _, s := range splices {
		pieces = append(pieces, d.data[done:s.start], []byte(s.text))
		done = s.end
	}
	return append(pieces, d.data[done:])
}

// style is how the file is laid out, so that what we add looks like the rest.
type style struct{ newline, indent, colon string }

func (d *document) style() style {
	if d.root.lastEnd == 0 {
		return style{"\n", "  ", ": "}
	}
	inside := d.data[d.root.start+1:]
	gap := inside[:bytes.IndexByte(inside, '"')]
	lineEnd := bytes.LastIndexByte(gap, '\n')
	if lineEnd < 0 {
		return style{colon: ":"}
	}
	s := style{"\n", string(gap[lineEnd+1 : min(len(gap), lineEnd+9)]), ": "}
	if bytes.Contains(gap, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	return s
}

func (s style) line(depth int) string { return s.newline + strings.Repeat(s.indent, depth) }

func (s style) member(depth int, name, value string) string {
	quoted, _ := jsontext.AppendQuote(nil, name) // Invalid UTF-8 is replaced, and still quoted.
	return s.line(depth) + string(quoted) + s.colon + value
}

func (s style) object(depth int, members string) string {
	return "{" + members + s.line(depth-1) + "}"
}

// add appends members to an object, or puts an object in the place of null.
func (s style) add(to value, depth int, members string) splice {
	switch {
	case to.kind != '{':
		return splice{to.start, to.end, s.object(depth, members)}
	case to.lastEnd == 0:
		return splice{to.start + 1, to.start + 1, members + s.line(depth-1)}
	default:
		return splice{to.lastEnd, to.lastEnd, "," + members}
	}
}
