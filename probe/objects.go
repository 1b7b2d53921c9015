package probe

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// objectReader cuts the outermost JSON objects out of a text. A JSON decoder cannot find its feet after other text.
type objectReader struct {
	r      io.Reader
	buffer []byte
	// start is where the unread part of the buffer begins.
	start int
}

// next returns an object, or what began like one. It is valid until the next call.
func (o *objectReader) next() ([]byte, error) {
	var scan objectScan
	for {
		unread := o.buffer[o.start:]
		if scan.length == 0 {
			skipped, _, _ := bytes.Cut(unread, []byte("{"))
			o.start += len(skipped)
			unread = unread[len(skipped):]
		}
		if scan.advance(unread) {
			o.start += scan.length
			return scan.shortened(unread), nil
		}
		scan.dropOpenString(unread)
		o.buffer = o.buffer[:o.start+scan.length]
		if scan.length > MaxMessage {
			return nil, errHugeMessage
		}
		err := o.fill()
		if errors.Is(err, io.EOF) && scan.length > 0 {
			o.start = len(o.buffer)
			return o.buffer, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// fill drops what was read, and reads at least one more byte.
func (o *objectReader) fill() error {
	const chunk = 64 << 10
	if o.start > 0 {
		o.buffer = slices.Delete(o.buffer, 0, o.start)
		o.start = 0
	}
	o.buffer = slices.Grow(o.buffer, chunk)
	end := len(o.buffer)
	n, err := io.ReadAtLeast(o.r, o.buffer[end:end+chunk], 1)
	o.buffer = o.buffer[:end+n]
	return err
}

// objectScan is how far the search for an object's end has come.
type objectScan struct {
	length, depth int
	// lineEnd is a place up to which there is no line break.
	lineEnd int
	// opened is where the content of the current string starts, or 0 outside a string.
	opened      int
	longStrings []span
}

type span struct{ start, end int }

// Most of a job's output is the content of files, and not parsing that is what makes reading fast.
const maxString = 1 << 10

// advance goes on through text, which starts with the object, and reports whether its end was found.
// A broken object ends at a line that cannot continue it, so that it never swallows the next message.
func (s *objectScan) advance(text []byte) bool {
	for s.length < len(text) {
		if s.opened > 0 {
			if !s.closeString(text) {
				return s.length < len(text)
			}
			continue
		}
		c := text[s.length]
		if (c == '{' || c == '[') && s.length > 0 && text[s.length-1] == '\n' {
			return true
		}
		s.length++
		switch c {
		case '"':
			s.opened = s.length
		case '{':
			s.depth++
		case '}':
			s.depth--
			if s.depth == 0 {
				return true
			}
		}
	}
	return false
}

// closeString moves past the end of the current string, or else to the end of the line or the text.
func (s *objectScan) closeString(text []byte) bool {
	s.lineEnd = max(s.lineEnd, s.length)
	if s.lineEnd < len(text) && text[s.lineEnd] != '\n' {
		rest, _, _ := bytes.Cut(text[s.lineEnd:], []byte("\n"))
		s.lineEnd += len(rest)
	}
	for {
		quote := bytes.IndexByte(text[s.length:s.lineEnd], '"')
		if quote < 0 {
			s.length = s.lineEnd
			return false
		}
		end := s.length + quote
		s.length = end + 1
		if backslashesBefore(text, end)%2 == 1 {
			continue
		}
		if end-s.opened > maxString {
			s.longStrings = append(s.longStrings, span{s.opened, end})
		}
		s.opened = 0
		return true
	}
}

// dropOpenString forgets the middle of a long string whose end has not come yet, so that its size does not matter.
// What it keeps is still too long, and ends in an open escape only if the string did.
func (s *objectScan) dropOpenString(text []byte) {
	kept := s.opened + 2*maxString
	if s.opened == 0 || s.length < kept+maxString {
		return
	}
	end := "xx"
	if backslashesBefore(text, s.length)%2 == 1 {
		end = `x\`
	}
	s.length = kept + copy(text[kept:], end)
	s.lineEnd = s.length
}

func backslashesBefore(text []byte, end int) int {
	start := end
	for text[start-1] == '\\' {
		start--
	}
	return end - start
}

// shortened returns the object with its long strings cut, never inside an escape. It writes over text.
func (s *objectScan) shortened(text []byte) []byte {
	const longestEscape = len(`\u0000`)
	short, copied := text[:0], 0
	for _, long := range s.longStrings {
		cut := long.start + maxString - longestEscape
		if escape := bytes.IndexByte(text[cut:cut+longestEscape], '\\'); escape >= 0 {
			cut += escape - backslashesBefore(text, cut+escape)%2
		} else {
			cut += longestEscape
		}
		short = append(short, text[copied:cut]...)
		copied = long.end
	}
	return append(short, text[copied:s.length]...)
}
