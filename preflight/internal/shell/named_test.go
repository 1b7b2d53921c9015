package shell

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzNamedBy(f *testing.F) {
	for _, seed := range []string{
		`A=b; cd "$A" && bash -lc 'python3 -m a.b ${C:-d}'`, "env -C a sh <b", "eval eval $(pwd)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, arguments := range [][]string{nil, strings.Fields(line)} {
			for _, named := range NamedBy("/app", line, arguments, map[string]string{}).Paths {
				if !filepath.IsAbs(named.Path) || strings.Contains(named.Path, unknown) {
					t.Fatalf("%q is no path", named.Path)
				}
			}
		}
	})
}
