package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// inertPrefix takes the meaning out of a variable's name.
const inertPrefix = "PREFLIGHT_INERT_"

// Going by the ending also catches the helper commands of later releases.
var commandKeyEndings = []string{"command", "Command", "Helper", "Refresh", "Export", "Wrapper"}

// makeInert returns settings of the same shape in which no variable means anything and no command does anything.
func makeInert(settings []byte) ([]byte, error) {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	var inert bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(settings, []byte("\ufeff"))), lenient...)
	encoder := jsontext.NewEncoder(&inert, lenient...)
	// keys has the latest key at each depth.
	keys := map[int]string{}
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return inert.Bytes(), nil
		}
		if err != nil {
			return nil, fmt.Errorf("the settings cannot be made harmless, since they are not JSON in UTF-8: %w", err)
		}

		depth := decoder.StackDepth()
		container, tokensRead := decoder.StackIndex(depth)
		isMemberText := container == '{' && token.Kind() == '"'
		isVariable := depth == 2 && keys[1] == "env"
		switch {
		case !isMemberText:
		case tokensRead%2 == 1 && isVariable:
			token = jsontext.String(inertPrefix + token.String())
		case tokensRead%2 == 1:
			keys[depth] = token.String()
		case isVariable:
			token = jsontext.String("")
		case isCommandKey(keys[depth]) && token.String() != "":
			token = jsontext.String("true")
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}

func isCommandKey(key string) bool {
	return slices.ContainsFunc(commandKeyEndings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}
