package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/source"
)

func needsOf(line string) []Need {
	handler, _ := jsontree.Parse(source.Inline("", `{"command": `+jsontree.Quote(line)+`}`))
	return Needs(handler, Place{Home: "/home", Project: "/app", Root: "/app"})
}

func TestNeeds(t *testing.T) {
	// Each need is its script's path or else its program, with a "!" if it decides.
	for line, want := range map[string]string{
		`a x`:                                  "a!",
		`a | b && c || d`:                      "a b",
		`a || exit 2`:                          "",
		`a &`:                                  "a",
		`! a`:                                  "a",
		`a; b`:                                 "a b",
		`X="$(a)"; b`:                          "a b!",
		`if a; then b; fi`:                     "a",
		`echo x; exit 2`:                       "",
		`cd sub; ./a`:                          "/app/sub/a!",
		`cd "$UNKNOWN" && ./a`:                 "",
		`if x; then cd sub; fi; ./a`:           "x",
		`[ -x ./a ] && ./a`:                    "",
		`PATH=/x a`:                            "",
		`a() { :; }; a`:                        "",
		`. ./env; a`:                           "",
		`bash -c 'python3 -u ~/a.py'`:          "/home/a.py!",
		`python3 -m a`:                         "python3!",
		`uv run --quiet $CLAUDE_PROJECT_DIR/a`: "/app/a!",
		`uv run --with b ./a`:                  "uv!",
		`bun run lint`:                         "bun!",
		`cd sub && "$PWD"/a`:                   "/app/sub/a!",
	} {
		var got []string
		for _, need := range needsOf(line) {
			name := need.Words[0]
			if need.Script() != "" {
				name = need.Path(need.Script())
			}
			if need.Decides {
				name += "!"
			}
			got = append(got, name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAQuotedPathIsNeededAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := "/" + rapid.StringMatching(`[A-C *?$~{;#"]{1,12}`).Draw(t, "path")
		needs := needsOf(fmt.Sprintf("cat | %s", Quote(path)))
		if len(needs) != 2 || !needs[1].Decides || !slices.Equal(needs[1].Words, []string{path}) {
			t.Fatalf("%+v", needs)
		}
	})
}

func FuzzNeeds(f *testing.F) {
	f.Add(`X=$(a | b); cd "$HOME" && bash -c 'exec ./c' <<< x`)
	f.Add(`echo "open`)
	f.Fuzz(func(t *testing.T, line string) {
		needs := needsOf(line)
		for i, need := range needs {
			if need.Decides && i != len(needs)-1 {
				t.Fatalf("a call decides before the last: %+v", needs)
			}
			need.Script()
		}
		if IsUnfinished(line) && Bashism(line) != "" {
			t.Fatal("an unfinished line was parsed")
		}
	})
}
