package probe

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
)

// MaxMessage is the size of the largest message that [Messages] reads.
const MaxMessage = 24 << 20

var (
	errHugeMessage = errors.New("it has a message of more than 24 MiB, which is too large to read")
	errDamaged     = errors.New("a message about a refused call is damaged, or has a form that is not known; " +
		"keep stderr in a file of its own, and update claude-preflight if Claude Code is new")

	// Text that cannot be parsed is skipped, unless that could hide a refusal.
	mentionsRefusal = regexp.MustCompile(`"(?:permission_denials|non_execution_kind|toolDenialKind)"`)
)

// Messages reads claude's output in any JSON form: a message on each line, one array, or either of them indented.
// It skips other text, and holds one message in memory at a time. An error ends the sequence.
func Messages(r io.Reader) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		objects := objectReader{r: r}
		for {
			text, err := objects.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
			m, err := ParseMessage(text)
			if err != nil && mentionsRefusal.Match(text) {
				yield(nil, errDamaged)
				return
			}
			if err == nil && !yield(&m, nil) {
				return
			}
		}
	}
}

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
			return unread[:scan.length], nil
		}
		if len(unread) > MaxMessage {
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
	inString      bool
}

// advance goes on through text, which starts with the object, and reports whether its end was found.
// A broken object ends at a line that cannot continue it, so that it never swallows the next message.
func (s *objectScan) advance(text []byte) bool {
	i := s.length
	for ; i < len(text); i++ {
		if s.inString {
			i = skipPlain(text, i)
			if i == len(text) {
				break
			}
		}
		switch c := text[i]; {
		case c == '\n' && s.inString:
			s.length = i
			return true
		case c == '\\' && s.inString && i+1 == len(text):
			s.length = i
			return false
		case c == '\\' && s.inString && text[i+1] != '\n':
			i++
		case c == '"':
			s.inString = !s.inString
		case (c == '{' || c == '[') && i > 0 && text[i-1] == '\n':
			s.length = i
			return true
		case c == '{':
			s.depth++
		case c == '}':
			s.depth--
			if s.depth == 0 {
				s.length = i + 1
				return true
			}
		}
	}
	s.length = i
	return false
}

// skipPlain returns the place of the next byte that matters inside a string.
func skipPlain(text []byte, i int) int {
	for i < len(text) && !mattersInString[text[i]] {
		i++
	}
	return i
}

var mattersInString = [256]bool{'"': true, '\\': true, '\n': true}
