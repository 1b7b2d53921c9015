package trustfile

import (
	"bytes"
	"encoding/json"
	"flag"
	"slices"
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
	edits := TrustEdits(keys, trusted)
	doc, flaw := scan(before, wantedBy(edits))
	if flaw != nil {
		return nil
	}
	needed, err := Config{}.needed(doc, edits)
	if err != nil {
		return nil
	}
	after = bytes.Join(doc.edit(needed), nil)
	sameBut := func(a, b object, except ...string) {
		for _, key := range except {
			delete(a, key)
			delete(b, key)
		}
		if diff := cmp.Diff(a, b); diff != "" {
			t.Fatal(diff)
		}
	}
	oldProjects := decodeObject(t, decodeObject(t, before)[projectsKey])
	newProjects := decodeObject(t, decodeObject(t, after)[projectsKey])
	for _, key := range keys {
		entry := decodeObject(t, newProjects[key])
		if (string(entry[trustKey]) == "true") != trusted {
			t.Fatal("wrong trust for", key, "in", string(after))
		}
		sameBut(decodeObject(t, oldProjects[key]), entry, trustKey)
	}
	sameBut(oldProjects, newProjects, keysOf(needed)...)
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
		keys := []string{trustKey, `hasTrust\u0044ialogAccepted`, "x"}
		return pick("null", drawObject(t, keys, func(key string) string {
			if key == "x" {
				return other()
			}
			return pick("true", "false", "null", "0", `"yes"`)
		}))
	}
	topKeys := []string{projectsKey, `pro\u006aects`, "Projects", "x"}
	return pick("", "\ufeff") + drawObject(t, topKeys, func(key string) string {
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
		literals := `null true false 0 "yes"`
		if !strings.Contains(literals, string(before)) {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

// plainly applies an edit to decoded JSON, as a second opinion on the splices.
func plainly(root map[string]any, e Edit) {
	adds := e.Action == SetTrue || e.Action == AddItem
	parent, last := root, e.Path[len(e.Path)-1]
	for _, key := range e.Path[:len(e.Path)-1] {
		if parent[key] == nil && adds {
			parent[key] = map[string]any{}
		}
		parent, _ = parent[key].(map[string]any)
	}
	items, _ := parent[last].([]any)
	switch {
	case e.Action == SetTrue, e.Action == SetFalse && parent[last] == true:
		parent[last] = adds
	case e.Action == AddItem && !slices.Contains(items, any(e.Item)):
		parent[last] = append(items, e.Item)
	case e.Action == RemoveItem && items != nil:
		parent[last] = slices.DeleteFunc(items, func(item any) bool { return item == e.Item })
	}
}

func TestSeveralEditsInOneWriteMeanWhatEachMeans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(texts ...string) string { return rapid.SampledFrom(texts).Draw(t, "value") }
		value := func(key string) string {
			if key == "flag" {
				return pick("true", "false", "null", `{"a":1}`, "[]")
			}
			items := rapid.SliceOfN(rapid.SampledFrom([]string{`"a"`, ` "\u0061" `, `"b"`, "\n\"c,\"", "1"}), 0, 5)
			return pick("null", "["+strings.Join(items.Draw(t, "items"), ",")+pick("", "\n")+"]")
		}
		before := []byte(drawObject(t, []string{"flag", "list", "inner"}, func(key string) string {
			if key == "inner" {
				return pick("null", drawObject(t, []string{"flag", "list"}, value))
			}
			return value(key)
		}))
		var edits []Edit
		for _, parent := range [][]string{nil, {"inner"}} {
			edits = append(edits, Edit{Action: Action(rapid.IntRange(0, 1).Draw(t, "set")), Path: append(parent, "flag")})
			for _, item := range []string{"a", "b", "c,"} {
				action := rapid.SampledFrom([]Action{AddItem, RemoveItem}).Draw(t, "action")
				edits = append(edits, Edit{Action: action, Path: append(parent, "list"), Item: item})
			}
		}

		doc, _ := scan(before, wantedBy(edits))
		needed, err := Config{}.needed(doc, edits)
		after := bytes.Join(doc.edit(needed), nil)
		var got, want map[string]any
		if err != nil || json.Unmarshal(before, &want) != nil || json.Unmarshal(after, &got) != nil {
			t.Fatalf("%v: %s became %s", err, before, after)
		}
		for _, e := range edits {
			plainly(want, e)
		}
		if !cmp.Equal(want, got) {
			t.Fatalf("%s became %s\n%s", before, after, cmp.Diff(want, got))
		}
	})
}

func TestPruneRemovesOnlyAnEntryThatHoldsNothingElse(t *testing.T) {
	expand := strings.NewReplacer("YES", `"`+trustKey+`":true`, "NO", `"`+trustKey+`":false`).Replace
	edits := TrustEdits([]string{"/a", "/b"}, false)
	edits = append(edits, Edit{Action: Prune, Path: EntryPath("/a")}, Edit{Action: Prune, Path: EntryPath("/b")})
	for before, after := range map[string]string{
		`"/a":{YES}`:                         ``,
		`"/a":{YES}, "/b":{NO}, "/c":{YES}`:  ` "/c":{YES}`,
		`"/a":{} ,"/c":1, "/b":{YES},"/d":2`: ` "/c":1,"/d":2`,
		`"/a":{YES,"history":[]}`:            `"/a":{NO,"history":[]}`,
		`"/a":{YES,"kept":1},"/a":{YES}`:     `"/a":{YES,"kept":1},"/a":{NO}`,
	} {
		config := configWith(t, expand(`{"projects":{`+before+`}}`))
		_, err := config.Apply(t.Context(), edits)
		must(t, err)
		if contentOf(t, config) != expand(`{"projects":{`+after+`}}`) {
			t.Errorf("%s became %s", before, contentOf(t, config))
		}
	}
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte("\ufeff{\r\n \"projects\": null}"), true)
	f.Add([]byte(`{"projects":{"/a":{"hasTrustDialogAccepted":false,"x":[1]}},"n":1}`), true)
	for _, seed := range []string{"{}", "[", "{} x", `{"projects":["/a",{]}`, `{1:2}`, `{"a"}`, `{"a":1,}`} {
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, config []byte, trusted bool) {
		keys := []string{"/a", "/b"}
		_, flaw := scan(config, wantedBy(TrustEdits(keys, trusted)))
		isJSON := json.Valid(bytes.TrimPrefix(config, byteOrderMark))
		if flaw == nil && !isJSON || flaw != nil && isJSON && strings.Contains(flaw.problem, "valid JSON") {
			t.Fatalf("valid is %t, but the flaw is %v", isJSON, flaw)
		}
		if flaw != nil && (Config{}).corrupt(config, flaw).Line < 1 {
			t.Fatal("a flaw has no line")
		}
		checkEdit(t, config, keys, trusted)
	})
}
