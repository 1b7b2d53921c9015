package jsontree

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"claude-preflight/preflight/internal/source"
)

const (
	maxValues   = 100_000
	maxDepth    = 1000
	largeObject = 32
	// The lenient parser has no limits of its own.
	maxSalvageBytes    = 1 << 20
	maxSalvageBrackets = 10_000
	space              = " \t\r\n"
)

// ErrTooComplex is for a file that may be valid, but is past a limit.
var ErrTooComplex = errors.New("it holds more than 100,000 values or nests them more than 1,000 deep")

// SyntaxError says where a file stops being JSON. It does not quote the file.
type SyntaxError struct {
	Span    source.Span
	Problem string
	Cure    string
}

func (e *SyntaxError) Error() string { return e.Problem }

// Parse reads the file and marks its secrets. A blank file gives no node and no error.
// With a [*SyntaxError] it returns as much as it could make out.
func Parse(file *source.File) (*Node, error) {
	if strings.TrimSpace(file.Text) == "" {
		return nil, file.Err
	}
	root, err := parse(file.Text)
	syntax, _ := errors.AsType[*SyntaxError](err)
	if syntax != nil {
		root = cmp.Or(salvage(file.Text), root)
	}
	file.Secrets = sync.OnceValue(func() []source.Span { return secretSpans(file.Text, root, syntax) })
	return root, err
}

// salvage reads JSON with comments and trailing commas. It returns nil if there is more wrong than that.
func salvage(text string) *Node {
	if len(text) > maxSalvageBytes || strings.Count(text, "[")+strings.Count(text, "{") > maxSalvageBrackets {
		return nil
	}
	// Standardize blanks out comments and trailing commas, so offsets hold.
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil
	}
	root, _ := parse(string(standard[:len(text)]))
	return root
}

type parser struct {
	text   string
	dec    *jsontext.Decoder
	values int
}

func parse(text string) (*Node, error) {
	// The decoder reads a Buffer in place, and any other reader in growing pieces.
	p := parser{text: text, dec: jsontext.NewDecoder(bytes.NewBufferString(text),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	root, err := p.value()
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, ErrTooComplex):
		return nil, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		end := len(strings.TrimRight(text, space))
		at := source.Span{Start: end, End: end}
		return root, &SyntaxError{at, "it ends too early", "Close the open string, list or object."}
	case errors.As(err, &syntax):
		return root, describe(text, int(syntax.ByteOffset))
	case err != nil:
		return root, describe(text, int(p.dec.InputOffset()))
	}
	rest := strings.TrimLeft(text[root.Span.End:], space)
	if rest != "" {
		return root, describe(text, len(text)-len(rest))
	}
	return root, nil
}

func (p *parser) token() (jsontext.Token, source.Span, error) {
	start := len(p.text) - len(strings.TrimLeft(p.text[p.dec.InputOffset():], space+",:"))
	token, err := p.dec.ReadToken()
	return token, source.Span{Start: start, End: int(p.dec.InputOffset())}, err
}

// value returns nil at the end of the enclosing array.
func (p *parser) value() (*Node, error) {
	token, span, err := p.token()
	if err != nil || token.Kind() == ']' {
		return nil, err
	}
	p.values++
	if p.values > maxValues || p.dec.StackDepth() > maxDepth {
		return nil, ErrTooComplex
	}
	n := &Node{Kind: token.Kind(), Span: span}
	if n.Kind != Object && n.Kind != Array {
		n.Text = token.String()
		return n, nil
	}
	for {
		child, err := p.child(n.Kind)
		if child != nil {
			n.Children = append(n.Children, child)
		}
		if child == nil || err != nil {
			n.Span.End = int(p.dec.InputOffset())
			if n.Kind == Object && len(n.Children) > largeObject {
				n.byKey = n.Winners()
			}
			return n, err
		}
	}
}

func (p *parser) child(of jsontext.Kind) (*Node, error) {
	if of == Array {
		return p.value()
	}
	token, span, err := p.token()
	if err != nil || token.Kind() == '}' {
		return nil, err
	}
	key := token.String()
	member, err := p.value()
	if member != nil {
		member.Key, member.KeySpan = key, span
	}
	return member, err
}

func describe(text string, offset int) *SyntaxError {
	before, rest := strings.TrimRight(text[:offset], space), text[offset:]
	at := func(start int, problem, cure string) *SyntaxError {
		return &SyntaxError{source.Span{Start: start, End: min(start+1, len(text))}, problem, cure}
	}
	closes := func(s string) bool { return strings.IndexAny(strings.TrimLeft(s, space), "]}") == 0 }
	switch {
	case strings.HasPrefix(text, "\xFE\xFF") || strings.Contains(text[:min(len(text), 4)], "\x00"):
		return at(0, "it is not UTF-8", "Save it as UTF-8.")
	case strings.HasPrefix(rest, ",") && closes(rest[1:]):
		return at(offset, "it has a trailing comma", "Remove the comma.")
	case strings.HasSuffix(before, ",") && closes(rest):
		return at(len(before)-1, "it has a trailing comma", "Remove the comma.")
	case strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*"):
		return at(offset, "it has a comment", "JSON has no comments: remove it.")
	case strings.HasPrefix(rest, `\`):
		return at(offset, "it has an invalid escape", `Write a backslash as \\.`)
	case strings.HasPrefix(rest, `"`):
		return at(offset, "a comma or colon is missing", "Add it before this string.")
	}
	return at(offset, "it is not valid JSON", "Correct the syntax here.")
}
