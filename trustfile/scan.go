package trustfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	projectsKey = "projects"
	trustKey    = "hasTrustDialogAccepted"
)

var byteOrderMark = []byte("\ufeff")

// document is a config with the positions of the few values that an edit can touch.
// Of duplicate keys it knows only the last, as JavaScript does.
type document struct {
	data     []byte
	root     value
	projects value
	entries  map[string]entry
}

type entry struct {
	value
	flag value
}

func (e entry) trusted() bool { return e.flag.kind == 't' }

// value is the place of a JSON value. Its kind is 0 if it is absent.
type value struct {
	kind       jsontext.Kind
	start, end int
	lastEnd    int // where an object's last member ends, or 0 if it has none
}

func (v value) canHoldMembers() bool { return v.kind == 0 || v.kind == 'n' || v.kind == '{' }

type flaw struct {
	offset  int
	problem string
}

func scan(data []byte) (*document, *flaw) {
	text := bytes.TrimPrefix(data, byteOrderMark)
	s := scanner{
		base: len(data) - len(text),
		// The decoder reads a bytes.Buffer without copying it.
		dec: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
	}
	doc := &document{data: data}
	doc.root = s.object(func(name string) {
		if name != projectsKey {
			s.skip()
			return
		}
		doc.entries = map[string]entry{}
		doc.projects = s.object(func(key string) { doc.entries[key] = s.entry() })
	})

	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(s.err, io.EOF), errors.Is(s.err, io.ErrUnexpectedEOF):
		return nil, &flaw{len(data), "the config is not valid JSON: it ends too early"}
	case errors.As(s.err, &syntax):
		return nil, &flaw{s.base + int(syntax.ByteOffset), "the config is not valid JSON"}
	case s.err != nil:
		return nil, &flaw{s.offset(), "the config is not valid JSON"}
	}
	if rest := bytes.TrimLeft(data[doc.root.end:], jsonSpace); len(rest) > 0 {
		return nil, &flaw{len(data) - len(rest), "the config is not valid JSON: text follows its end"}
	}
	if doc.root.kind != '{' {
		return nil, &flaw{doc.root.start, "the config is not a JSON object"}
	}
	if !doc.projects.canHoldMembers() {
		return nil, &flaw{doc.projects.start, `the config's "projects" is not an object`}
	}
	return doc, nil
}

const jsonSpace = " \t\r\n"

// scanner keeps its first error and then does nothing.
type scanner struct {
	dec  *jsontext.Decoder
	base int
	err  error
}

func (s *scanner) offset() int { return s.base + int(s.dec.InputOffset()) }

func (s *scanner) entry() (e entry) {
	e.value = s.object(func(name string) {
		if v := s.skip(); name == trustKey {
			e.flag = v
		}
	})
	return e
}

func (s *scanner) skip() value {
	if s.err != nil {
		return value{}
	}
	var raw jsontext.Value
	raw, s.err = s.dec.ReadValue()
	return value{kind: raw.Kind(), start: s.offset() - len(raw), end: s.offset()}
}

func (s *scanner) token() (token jsontext.Token) {
	if s.err == nil {
		token, s.err = s.dec.ReadToken()
	}
	return token
}

// object reads any value. If it is an object, member is called to read each member's value.
func (s *scanner) object(member func(name string)) value {
	if s.err != nil || s.dec.PeekKind() != '{' {
		return s.skip()
	}
	s.token()
	v := value{kind: '{', start: s.offset() - 1}
	for name := s.token(); s.err == nil && name.Kind() == '"'; name = s.token() {
		member(name.String())
		v.lastEnd = s.offset()
	}
	v.end = s.offset()
	return v
}
