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
	// A count of characters is kept at this interval, so that columns stay cheap on one huge line.
	charStride = 256
)

type index struct {
	build      sync.Once
	lineStarts []int32
	charCounts []int32

	resolve    sync.Once
	inCheckout bool
}

// InCheckout reports whether the file, links followed, belongs to the repository.
func (f *File) InCheckout() bool {
	f.resolve.Do(func() { f.inCheckout = f.Path != "" && Within(f.root, Physical(f.Path)) })
	return f.inCheckout
}

// Whole locates the file itself.
func (f *File) Whole() finding.Location { return finding.Location{File: f.Name} }

// Line returns the line number of an offset.
func (f *File) Line(offset int) int {
	f.build.Do(f.buildIndex)
	return sort.Search(len(f.lineStarts), func(i int) bool { return int(f.lineStarts[i]) > offset })
}

// Locate returns the place of a span, with an excerpt if one may be shown.
func (f *File) Locate(span Span) finding.Location {
	line := f.Line(span.Start)
	lineStart, lineEnd := int(f.lineStarts[line-1]), len(f.Text)
	if line < len(f.lineStarts) {
		lineEnd = int(f.lineStarts[line]) - 1
	}
	location := finding.Location{File: f.Name, Line: line, Column: f.charsBefore(span.Start) - f.charsBefore(lineStart) + 1}
	if f.InCheckout() {
		location.Excerpt = f.excerpt(Span{span.Start, min(span.End, lineEnd, span.Start+maxMarked)}, Span{lineStart, lineEnd})
	}
	return location
}

func (f *File) excerpt(marked, line Span) finding.Excerpt {
	shown := Span{max(line.Start, marked.Start-contextBytes), min(line.End, marked.End+contextBytes)}
	next := sort.Search(len(f.Secrets), func(i int) bool { return f.Secrets[i].End > marked.Start })
	if next > 0 {
		shown.Start = max(shown.Start, f.Secrets[next-1].End)
	}
	if next < len(f.Secrets) {
		if f.Secrets[next].Start <= marked.Start {
			return finding.Excerpt{}
		}
		shown.End = min(shown.End, f.Secrets[next].Start)
		marked.End = min(marked.End, shown.End)
	}
	cut := func(start, end int) string {
		return strings.ToValidUTF8(strings.TrimSuffix(f.Text[start:end], "\r"), "")
	}
	excerpt := finding.Excerpt{Before: cut(shown.Start, marked.Start), Text: cut(marked.Start, marked.End), After: cut(marked.End, shown.End)}
	if shown.Start > line.Start {
		excerpt.Before = "…" + excerpt.Before
	}
	if shown.End < line.End {
		excerpt.After += "…"
	}
	return excerpt
}

func (f *File) buildIndex() {
	f.lineStarts = []int32{0}
	var chars int32
	for i := 0; i <= len(f.Text); i++ {
		if i%charStride == 0 {
			f.charCounts = append(f.charCounts, chars)
		}
		if i == len(f.Text) {
			break
		}
		if f.Text[i] == '\n' {
			f.lineStarts = append(f.lineStarts, int32(i+1))
		}
		if utf8.RuneStart(f.Text[i]) {
			chars++
		}
	}
}

func (f *File) charsBefore(offset int) int {
	chars := int(f.charCounts[offset/charStride])
	for i := offset - offset%charStride; i < offset; i++ {
		if utf8.RuneStart(f.Text[i]) {
			chars++
		}
	}
	return chars
}
