package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func readSession(r io.Reader) (*Session, error) {
	s := &Session{}
	for m, err := range Messages(r) {
		if err == nil {
			err = s.Add(m)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

func refusedCommand(id int, command string) []string {
	quoted, _ := json.Marshal(command, lenient)
	return []string{
		fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"%d","name":"Bash",`+
			`"input":{"command":%s}}]}}`, id, quoted),
		fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"%d","content":%s,`+
			`"is_error":true}]},"tool_result_meta":[{"id":"%[1]d","non_execution_kind":"user-rejected"}]}`, id, quoted),
	}
}

const finalResult = `{"type":"result","subtype":"success"}`

func TestMessagesAreTheSameInEveryForm(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`\`, `"`, "{", "}", "\n", "\x1b", "é😀", " word ", strings.Repeat(`\" `, 400)})
	noise := rapid.SampledFrom([]string{"", "", "Warning: a {\n", "[debug] x\n", `{"a": "b` + "\n", "{\n  code: 'E'\n}\n"})
	rapid.Check(t, func(t *rapid.T) {
		var messages, want []string
		for id := range rapid.IntRange(1, 4).Draw(t, "calls") {
			command := fmt.Sprint("x", id, " ", strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "command"), ""))
			messages = append(messages, refusedCommand(id, command)...)
			want = append(want, command)
		}
		messages = append(messages, finalResult)

		array := jsontext.Value("[" + strings.Join(messages, ",") + "]")
		indented := array.Clone()
		_ = indented.Indent()
		noisy := "\ufeff"
		for _, message := range messages {
			noisy += noise.Draw(t, "noise") + message + "\r\n"
		}
		for _, form := range []string{strings.Join(messages, "\n"), string(array), string(indented), noisy} {
			s, err := readSession(iotest.OneByteReader(strings.NewReader(form)))
			got := s.Refusals()
			if err != nil || !s.HasResult || len(got) != len(want) {
				t.Fatalf("%v, %+v in %q", err, got, form)
			}
			for i, refusal := range got {
				if !strings.HasPrefix(want[i], refusal.Subject) || refusal.IsCut == (refusal.Subject == want[i]) {
					t.Fatalf("got %+v, want %q", refusal, want[i])
				}
			}
		}
	})
}

func TestMessagesKeepTheirOrderAndTheirCount(t *testing.T) {
	var stream bytes.Buffer
	for id := range 3 * patience {
		stream.WriteString(strings.Join(refusedCommand(id, fmt.Sprint("touch ", id%2)), "\n"))
	}
	s, err := readSession(&stream)
	want := []Refusal{
		{Attempt: Attempt{Tool: "Bash", Subject: "touch 0"}, Cause: CauseNotGranted, Count: 3 * patience / 2},
		{Attempt: Attempt{Tool: "Bash", Subject: "touch 1"}, Cause: CauseNotGranted, Count: 3 * patience / 2},
	}
	if diff := cmp.Diff(want, s.Refusals()); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func TestMessagesRefuseWhatTheyCannotVouchFor(t *testing.T) {
	for text, want := range map[string]error{
		`{"type":"result","permission_denials":"a new form"}`:              errDamaged,
		`{"type":"result","permission_denials":[{"to` + "\n" + finalResult: errDamaged,
		`{"a":[` + strings.Repeat("1,", MaxMessage):                        errHugeMessage,
	} {
		if _, err := readSession(strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%.60s: %v, want %v", text, err, want)
		}
	}
}

func TestAStringCanHaveAnySize(t *testing.T) {
	messages := append(refusedCommand(1, "touch "+strings.Repeat(`\"x`, MaxMessage/4)), finalResult)
	s, err := readSession(strings.NewReader(strings.Join(messages, "\n")))
	want := []Refusal{{Attempt: Attempt{Tool: "Bash", Subject: "touch", IsCut: true}, Cause: CauseNotGranted, Count: 1}}
	if diff := cmp.Diff(want, s.Refusals()); err != nil || diff != "" || !s.HasResult {
		t.Fatal(err, diff)
	}
}

func TestACommandsOwnWordsAreNoRefusal(t *testing.T) {
	for _, known := range wordings {
		words := "Exit code 1\\n" + known.start + known.later
		s, err := readSession(strings.NewReader(`{"type":"user","message":{"content":[{"type":"tool_result",` +
			`"tool_use_id":"1","is_error":true,"content":"` + words + `"}]}}`))
		if err != nil || len(s.Refusals()) > 0 {
			t.Errorf("%s: %v, %+v", words, err, s.Refusals())
		}
	}
}

// However the input is cut into reads, the outcome is the same. Valid JSON stays valid when its strings are cut.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(strings.Join(refusedCommand(1, strings.Repeat("\\\x1b é", 300)), "\n") + "\nnoise {\n" + finalResult))
	f.Add([]byte(`[{"type":"system","subtype":"init","mcp_servers":[{"name":"a","status":"failed"}]},` + finalResult))
	f.Add([]byte(`{"type":"attachment","sessionId":"a","attachment":{"hookEvent":"PreToolUse","timedOut":true}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		whole, wholeErr := readSession(bytes.NewReader(input))
		slow, slowErr := readSession(iotest.OneByteReader(bytes.NewReader(input)))
		diff := cmp.Diff(whole.Refusals(), slow.Refusals())
		if diff != "" || !errors.Is(slowErr, wholeErr) || whole.HasResult != slow.HasResult {
			t.Fatal(diff, wholeErr, slowErr)
		}

		value := jsontext.Value(bytes.Clone(input))
		if value.Kind() != '{' || value.Compact() != nil {
			return
		}
		objects := objectReader{r: bytes.NewReader(value)}
		text, err := objects.next()
		if err != nil || !jsontext.Value(text).IsValid(lenient) {
			t.Fatalf("%v: %q", err, text)
		}
	})
}
