package trustfile

import (
	"bytes"
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// object is for the standard library's decoder, a second opinion that also lets the last duplicate win.
type object = map[string]json.RawMessage

func decodeObject(t interface{ Fatal(...any) }, text []byte) object {
	var members object
	if len(text) > 0 {
		if err := json.Unmarshal(bytes.TrimPrefix(text, byteOrderMark), &members); err != nil {
			t.Fatal(err, string(text))
		}
	}
	if members == nil {
		members = object{}
	}
	return members
}

// checkEdit sets the keys' trust, and checks that the result means the same as before in all else.
func checkEdit(t interface{ Fatal(...any) }, before []byte, keys []string, trusted bool) (after []byte) {
	doc, flaw := scan(before)
	if flaw != nil {
		return nil
	}
	pending, err := Config{}.pending(doc, keys, trusted)
	if err != nil {
		return nil
	}
	after = bytes.Join(doc.edit(pending, trusted), nil)
	sameBut := func(a, b object, except ...string) {
		for _, key := range except {
			delete(a, key)
			delete(b, key)
		}
		if diff := cmp.Diff(a, b); diff != "" {
			t.Fatal(diff)
		}
	}
	oldProjects, newProjects := decodeObject(t, decodeObject(t, before)[projectsKey]), decodeObject(t, decodeObject(t, after)[projectsKey])
	for _, key := range keys {
		entry := decodeObject(t, newProjects[key])
		if (string(entry[trustKey]) == "true") != trusted {
			t.Fatal("wrong trust for", key, "in", string(after))
		}
		sameBut(decodeObject(t, oldProjects[key]), entry, trustKey)
	}
	sameBut(oldProjects, newProjects, pending...)
	sameBut(decodeObject(t, before), decodeObject(t, after), projectsKey)
	return after
}

func drawObject(t *rapid.T, keys []string, value func(key string) string) string {
	space := func() string { return rapid.SampledFrom([]string{"", " ", "\n  ", "\r\n\t"}).Draw(t, "space") }
	var members []string
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys") {
		members = append(members, space()+`"`+key+`"`+space()+":"+space()+value(key))
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

func drawConfig(t *rapid.T) string {
	pick := func(texts ...string) string { return rapid.SampledFrom(texts).Draw(t, "value") }
	other := func() string {
		return pick("1.0", "12345678901234567890", "1e400", `"\ud800"`, "\"\xff\"", `[{"projects":{"/a":{}}}]`, `"}\"{"`)
	}
	entry := func(string) string {
		return pick("null", drawObject(t, []string{trustKey, `hasTrust\u0044ialogAccepted`, "x"}, func(key string) string {
			if key == "x" {
				return other()
			}
			return pick("true", "false", "null", "0", `"yes"`)
		}))
	}
	return pick("", "\ufeff") + drawObject(t, []string{projectsKey, `pro\u006aects`, "Projects", "x"}, func(key string) string {
		if key[0] != 'p' {
			return other()
		}
		return pick("null", drawObject(t, []string{"/a", `\/a`, "/a/", `/b \"é\"`}, entry))
	}) + pick("", "\n", "\r\n")
}

func TestAnEditChangesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := []byte(drawConfig(t))
		keys := rapid.SliceOfN(rapid.SampledFrom([]string{"/a", `/b "é"`, "/new"}), 1, 3).Draw(t, "trusted keys")
		trusted := rapid.Bool().Draw(t, "trusted")
		if checkEdit(t, before, keys, trusted) == nil {
			t.Fatal("a valid config was refused")
		}

		// For one key, all the old bytes but one literal are still there, around one new piece.
		after := checkEdit(t, before, keys[:1], trusted)
		for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
			before, after = before[1:], after[1:]
		}
		for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
			before, after = before[:len(before)-1], after[:len(after)-1]
		}
		if literals := `null true false 0 "yes"`; !strings.Contains(literals, string(before)) {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{"{}", "\ufeff{\r\n \"projects\": null}", `{"projects":{"/a":{"hasTrustDialogAccepted":false,"x":[1]}},"n":1}`, "[", "{} x"} {
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, config []byte, trusted bool) {
		_, flaw := scan(config)
		if isJSON := json.Valid(bytes.TrimPrefix(config, byteOrderMark)); flaw == nil && !isJSON || flaw != nil && isJSON && strings.Contains(flaw.problem, "valid JSON") {
			t.Fatalf("valid is %t, but the flaw is %v", isJSON, flaw)
		}
		if flaw != nil && (Config{}).corrupt(config, flaw.offset, "").Line < 1 {
			t.Fatal("a flaw has no line")
		}
		checkEdit(t, config, []string{"/a", "/b"}, trusted)
	})
}
