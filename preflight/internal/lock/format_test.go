package lock

import "testing"

func FuzzDecode(f *testing.F) {
	f.Add(`{"version": 1, "grants": [{"kind": "hook", "name": "a", "value": {"env": 1e999}}], "restrictions": []}`)
	f.Add(`{"version": 2, "grants": [], "restrictions": [], "other": [{"digest": "a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		l, err := Decode(text)
		if err != nil {
			return
		}
		l.Version = version
		encoded, err := l.Encode()
		again, _ := Decode(string(encoded))
		if err != nil || len(again.entries()) != len(l.entries()) {
			t.Fatalf("%v: %s", err, encoded)
		}
		for i, entry := range again.entries() {
			if entry.identity() != l.entries()[i].identity() || entry.shown() != l.entries()[i].shown() {
				t.Fatalf("%+v was written as %+v", l.entries()[i], entry)
			}
		}
	})
}
