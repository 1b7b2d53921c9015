package trustfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const jsonSpace = " \t\r\n"

var byteOrderMark = []byte("\ufeff")

// document is a JSON file with the places of the few values that were asked for.
type document struct {
	data []byte
	root *node
}

// node is the place of a JSON value. Its kind is 0 if the file does not have it.
type node struct {
	kind       jsontext.Kind
	start, end int
	// before is where the value in front of this one ends, or where the inside of their parent begins.
	before int
	// lastEnd is the same for the end of this object or array.
	lastEnd int
	// children are the wanted members of an object by key, or the wanted strings of an array.
	// Of duplicates the last counts, as in JavaScript, and earlier leads from it to the others.
	children map[string]*node
	earlier  *node
	// hasOthers is true if it also has members that were not wanted.
	hasOthers bool
	change
}

// child takes nil to mean that the value is absent.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	return n.children[name]
}

func (n *node) is(kind jsontext.Kind) bool { return n != nil && n.kind == kind }

// canBe reports whether the value is of this kind, or can be made so without losing anything.
func (n *node) canBe(kind jsontext.Kind) bool { return n == nil || n.is(0) || n.is('n') || n.is(kind) }

// wanted is a tree of the keys to look for. All else is only checked for its syntax, which is far quicker.
type wanted map[string]wanted

// anyKey stands for every key of an object. It is not UTF-8, so no key in a file can equal it.
const anyKey = "\xff"

func (w wanted) add(path ...string) wanted {
	for _, name := range path {
		if w[name] == nil {
			w[name] = wanted{}
		}
		w = w[name]
	}
	return w
}

type flaw struct {
	offset  int
	problem string
}

func scan(data []byte, want wanted) (*document, *flaw) {
	text := bytes.TrimPrefix(data, byteOrderMark)
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	// The decoder reads a bytes.Buffer without copying it.
	s := scanner{dec: jsontext.NewDecoder(bytes.NewBuffer(text), lenient...), base: len(data) - len(text)}
	root := s.value(want)

	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](s.err)
	switch {
	case errors.Is(s.err, io.EOF), errors.Is(s.err, io.ErrUnexpectedEOF):
		return nil, &flaw{len(data), "is not valid JSON: it ends too early"}
	case isSyntax:
		return nil, &flaw{s.base + int(syntax.ByteOffset), "is not valid JSON"}
	case s.err != nil:
		return nil, &flaw{s.offset(), "is not valid JSON"}
	}
	rest := bytes.TrimLeft(data[root.end:], jsonSpace)
	if len(rest) > 0 {
		return nil, &flaw{len(data) - len(rest), "is not valid JSON: text follows its end"}
	}
	if !root.is('{') {
		return nil, &flaw{root.start, "is not a JSON object"}
	}
	return &document{data, root}, nil
}

// scanner keeps its first error and then does nothing.
type scanner struct {
	dec  *jsontext.Decoder
	base int
	err  error
}

func (s *scanner) offset() int { return s.base + int(s.dec.InputOffset()) }

func (s *scanner) raw() (raw jsontext.Value) {
	if s.err == nil {
		raw, s.err = s.dec.ReadValue()
	}
	return raw
}

func (s *scanner) passBracket() {
	if s.err == nil {
		_, s.err = s.dec.ReadToken()
	}
}

func (s *scanner) placeOf(raw jsontext.Value) *node {
	return &node{kind: raw.Kind(), start: s.offset() - len(raw), end: s.offset()}
}

// value reads any value, and notes the places of what is wanted inside it.
func (s *scanner) value(want wanted) *node {
	kind := s.dec.PeekKind()
	if kind != '{' && kind != '[' {
		return s.placeOf(s.raw())
	}
	s.passBracket()
	n := &node{kind: kind, start: s.offset() - 1, lastEnd: s.offset(), children: map[string]*node{}}
	for s.err == nil && s.dec.PeekKind() != '}' && s.dec.PeekKind() != ']' {
		name, child := s.element(kind, want)
		if child == nil {
			n.hasOthers = true
		} else {
			child.before = n.lastEnd
			child.earlier = n.children[name]
			n.children[name] = child
		}
		n.lastEnd = s.offset()
	}
	s.passBracket()
	n.end = s.offset()
	return n
}

// element reads one member of an object or one item of an array. It returns no node unless that is wanted.
func (s *scanner) element(parent jsontext.Kind, want wanted) (string, *node) {
	raw := s.raw()
	if raw.Kind() != '"' {
		return "", nil
	}
	var buffer [256]byte
	name, _ := jsontext.AppendUnquote(buffer[:0], raw) // Invalid UTF-8 is replaced, as claude does.
	inner, isWanted := want[string(name)]
	if !isWanted {
		inner, isWanted = want[anyKey]
	}
	switch {
	case isWanted && parent == '[':
		return string(name), s.placeOf(raw)
	case isWanted:
		return string(name), s.value(inner)
	case parent == '{':
		s.raw()
	}
	return "", nil
}
