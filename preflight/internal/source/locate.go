package source

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"claude-preflight/preflight/finding"
)

const (
	contextBytes = 60
	maxMarked    = 240
	// A position is kept at this interval. That keeps a lookup cheap, and the table small, whatever the lines are like.
	stride = 256
)

type lines struct {
	build     sync.Once
	positions []position
}

type position struct{ line, column int }

// after returns the position at the end of text, if it starts at p.
func (p position) after(text string) position {
	for i := range len(text) {
		if text[i] == '\n' {
			p = position{p.line + 1, 1}
		} else if utf8.RuneStart(text[i]) {
			p.column++
		}
	}
	return p
}

func (f *File) position(offset int) position {
	f.build.Do(func() {
		f.positions = append(make([]position, 0, len(f.Text)/stride+1), position{1, 1})
		for end := stride; end <= len(f.Text); end += stride {
			f.positions = append(f.positions, f.positions[len(f.positions)-1].after(f.Text[end-stride:end]))
		}
	})
	return f.positions[offset/stride].after(f.Text[offset-offset%stride : offset])
}

// Whole locates the file itself.
func (f *File) Whole() finding.Location {
	return finding.Location{File: f.Name, Inline: f.Path == "", IsLinkedOut: f.IsLinkedOut()}
}

// Line returns the line number of an offset.
func (f *File) Line(offset int) int { return f.position(offset).line }

// Locate returns the place of a span, with an excerpt if one may be shown.
func (f *File) Locate(span Span) finding.Location {
	start, end := f.position(span.Start), f.position(min(span.End, len(f.Text)))
	location := f.Whole()
	location.Line, location.Column = start.line, start.column
	location.EndLine, location.EndColumn = end.line, end.column
	if f.InCheckout() {
		location.Excerpt = f.excerpt(span)
	}
	return location
}

// lineAround returns the line that holds offset, or more of it than an excerpt can show.
func (f *File) lineAround(offset int) Span {
	const reach = maxMarked + contextBytes + 1
	from := max(0, offset-reach)
	rest, _, _ := strings.Cut(f.Text[offset:min(len(f.Text), offset+reach)], "\n")
	return Span{Start: from + strings.LastIndexByte(f.Text[from:offset], '\n') + 1, End: offset + len(rest)}
}

func (f *File) excerpt(marked Span) finding.Excerpt {
	line := f.lineAround(marked.Start)
	marked.End = min(marked.End, line.End, marked.Start+maxMarked)
	shown := Span{Start: max(line.Start, marked.Start-contextBytes), End: min(line.End, marked.End+contextBytes)}

	var secrets []Span
	if f.Secrets != nil {
		secrets = f.Secrets()
	}
	next := sort.Search(len(secrets), func(i int) bool { return secrets[i].End > marked.Start })
	if next > 0 {
		shown.Start = max(shown.Start, secrets[next-1].End)
	}
	if next < len(secrets) {
		if secrets[next].Start <= marked.Start {
			return finding.Excerpt{}
		}
		shown.End = min(shown.End, secrets[next].Start)
		marked.End = min(marked.End, shown.End)
	}

	cut := func(start, end int) string {
		return strings.ToValidUTF8(strings.TrimSuffix(f.Text[start:end], "\r"), "")
	}
	excerpt := finding.Excerpt{
		Before: cut(shown.Start, marked.Start), Text: cut(marked.Start, marked.End), After: cut(marked.End, shown.End),
	}
	if shown.Start > line.Start {
		excerpt.Before = "…" + excerpt.Before
	}
	if shown.End < line.End {
		excerpt.After += "…"
	}
	return excerpt
}
