package render

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight"
)

// JSON writes the report as one document.
func JSON(out io.Writer, report preflight.Report) error { return writeJSON(out, report) }

// writeJSON escapes more than JSON needs, since the document may be printed to a terminal or a CI log.
func writeJSON[T any](out io.Writer, document T) error {
	text, err := json.Marshal(document,
		jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	safe := make([]byte, 0, len(text)+1)
	kept := 0
	for i := 0; i < len(text); i++ {
		if text[i] < 0x7F && text[i] != '#' {
			continue
		}
		c, size := utf8.DecodeRune(text[i:])
		if isHidden(c) || bytes.HasPrefix(text[i:], []byte("##")) {
			safe = append(safe, text[kept:i]...)
			kept = i + size
			for _, unit := range utf16.AppendRune(nil, c) {
				safe = fmt.Appendf(safe, `\u%04x`, unit)
			}
		}
		i += size - 1
	}
	_, err = out.Write(append(append(safe, text[kept:]...), '\n'))
	return err
}
