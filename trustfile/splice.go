package trustfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// splice puts text in the place of some old bytes.
type splice struct {
	start, end int
	text       string
}

// edit returns the content after the needed edits, in pieces. Most are the old bytes, not copies of them.
// The first piece is the unchanged beginning.
func (d *document) edit(edits []Edit) [][]byte {
	for _, e := range edits {
		d.mark(e)
	}
	splices := d.splices(d.root, d.style(), 0)
	slices.SortFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var pieces [][]byte
	done := 0
	for _, s := range splices {
		pieces = append(pieces, d.data[done:s.start], []byte(s.text))
		done = s.end
	}
	return append(pieces, d.data[done:])
}

// splices turns the changes in and below a value into splices.
func (d *document) splices(n *node, style style, depth int) []splice {
	isContainer := n.is('{') || n.is('[')
	if n.literal != "" || !isContainer && len(n.added) > 0 {
		return []splice{{n.start, n.end, style.value(n, depth)}}
	}

	var inside, removals []splice
	for _, child := range n.children {
		if child.removed {
			for duplicate := child; duplicate != nil; duplicate = duplicate.earlier {
				removals = append(removals, splice{start: duplicate.before, end: duplicate.end})
			}
		} else if !child.is(0) {
			inside = append(inside, d.splices(child, style, depth+1)...)
		}
	}

	// A removal takes the comma in front along. The first value has none, so the first that stays loses its own.
	slices.SortFunc(removals, func(a, b splice) int { return a.start - b.start })
	keptFrom := n.start + 1
	for _, removal := range removals {
		if removal.start == keptFrom {
			keptFrom = removal.end
		}
	}
	keepsAny := keptFrom < n.lastEnd
	if keepsAny && keptFrom > n.start+1 {
		comma := keptFrom + bytes.IndexByte(d.data[keptFrom:], ',')
		removals = append(removals, splice{start: comma, end: comma + 1})
	}

	if len(n.added) > 0 {
		text := style.added(n, depth+1)
		if keepsAny {
			text = "," + text
		} else if len(removals) == 0 {
			text += style.line(depth)
		}
		inside = append(inside, splice{n.lastEnd, n.lastEnd, text})
	}
	return append(inside, removals...)
}

// style is how the file is laid out, so that what we add looks like the rest.
type style struct{ newline, indent, colon string }

func (d *document) style() style {
	if d.root.lastEnd <= d.root.start+1 {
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

// value writes a value that is new, or that takes the place of null.
func (s style) value(n *node, depth int) string {
	if n.literal != "" {
		return n.literal
	}
	inside := s.added(n, depth+1) + s.line(depth)
	if n.becomes == '[' {
		return "[" + inside + "]"
	}
	return "{" + inside + "}"
}

// added writes a value's new children, each on a line.
func (s style) added(n *node, depth int) string {
	var lines []string
	for _, name := range n.added {
		line := s.line(depth)
		if n.becomes == '{' {
			line += quote(name) + s.colon
		}
		lines = append(lines, line+s.value(n.children[name], depth))
	}
	return strings.Join(lines, ",")
}
