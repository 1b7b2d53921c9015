package rule

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
}

func place(text string) Placed {
	return Placed{Rule: Parse(text), At: Anchors{Home: "/home/u", Source: "/w", Start: "/w"}}
}

func covers(wide, narrow string) bool {
	index := NewIndex[bool]()
	index.Add(place(wide), true)
	return index.Covers(place(narrow))
}

func TestCovers(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Bash", "Bash(a && b)"}:                               true,
		{"Bash(git:*)", "Bash(git)"}:                           true,
		{"Bash(git *)", "Bash(git log:*)"}:                     true,
		{"Bash(git *)", "Bash(git*)"}:                          false,
		{"Bash(git *)", "Bash(git log; id)"}:                   false,
		{"Task", "Agent(Explore)"}:                             true,
		{"*", "Read(a)"}:                                       true,
		{"mcp__a", "mcp__a__b"}:                                true,
		{"mcp__a", "mcp__ab__c"}:                               false,
		{"Edit", "Edit(a)"}:                                    false,
		{"Read(.env)", "Read(/a/.env)"}:                        true,
		{"Edit(*)", "Edit"}:                                    false,
		{"Read(a/)", "Read(a)"}:                                false,
		{"Read(/x/../a)", "Read(/a)"}:                          false,
		{"Read(/.env)", "Read(.env)"}:                          false,
		{"Read(*.pem)", "Read(keys/*.pem)"}:                    true,
		{"Read(~/**)", "Read(//home/u/.ssh/id)"}:               true,
		{"Read(a/*.go)", "Read(a/**/*.go)"}:                    false,
		{"WebFetch(domain:*.a.b)", "WebFetch(domain:X.y.a.b)"}: true,
		{"WebFetch(domain:*.a.b)", "WebFetch(domain:a.b)"}:     false,
	} {
		if got := covers(pair[0], pair[1]); got != want {
			t.Errorf("%s covers %s: %t", pair[0], pair[1], got)
		}
	}
}

// A claim that one rule covers another is checked against plain regular expressions on concrete calls.
func TestACoverIsNeverInvented(t *testing.T) {
	join := func(t *rapid.T, separator string, parts ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3).Draw(t, "parts"), separator)
	}
	pathPattern := func(spec string) *regexp.Regexp {
		glob := place("Read("+spec+")").Glob(place("").At, false)
		return regexp.MustCompile("^" + strings.NewReplacer("/**/", "/(.+/)?", "**", ".+", "*",
			"[^/]*").Replace(strings.ReplaceAll(glob, "**/**/", "**/")) + "(/.+)?$")
	}
	commandPattern := func(spec string) *regexp.Regexp {
		if head, ok := strings.CutSuffix(spec, " *"); ok && !strings.Contains(head, "*") {
			return regexp.MustCompile("^" + head + "( .*)?$")
		}
		return regexp.MustCompile("^" + strings.ReplaceAll(spec, "*", ".*") + "$")
	}
	samples := func(separator string) (all []string) {
		level := []string{""}
		for range 4 {
			var next []string
			for _, head := range level {
				next = append(next, head+separator+"a", head+separator+"b", head+separator+"ab")
			}
			all, level = append(all, next...), next
		}
		return all
	}
	claims := 0
	rapid.Check(t, func(t *rapid.T) {
		tool, separator, pattern, parts := "Bash", " ", commandPattern, []string{"a", "b", "*", "a*"}
		if rapid.Bool().Draw(t, "path") {
			tool, separator, pattern, parts = "Read", "/", pathPattern, append(parts, "**", "*b")
		}
		wide, narrow := join(t, separator, parts...), join(t, separator, parts...)
		if !covers(Format(tool, wide), Format(tool, narrow)) || tool == "Read" && (wide == "*" || narrow == "*") {
			return
		}
		claims++
		wider, narrower := pattern(wide), pattern(narrow)
		for _, sample := range samples(separator) {
			if sample = map[string]string{"Bash": sample[1:], "Read": "/w" + sample}[tool]; narrower.MatchString(sample) &&
				!wider.MatchString(sample) {
				t.Fatalf("%s does not cover %s: %s", wide, narrow, sample)
			}
		}
	})
	if claims < 100 {
		t.Fatalf("only %d claims were tried", claims)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"Bash(git *)", `Bash(a \(b\))`, "Read(!a/**)", "(", "a(b)c", "mcp__a__*",
		"WebFetch(domain:*.a)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := Parse(text)
		if r.Flaw == Sound && Format(r.Tool, r.RawSpec) != text {
			t.Fatalf("%+v does not format back", r)
		}
		if r.Flaw == Sound && !r.IsNegation() && !r.HasParentStep() && !covers(text, text) {
			t.Fatal("it does not cover itself")
		}
		if r.Flaw != Sound && covers("*", text) {
			t.Fatal("a malformed rule is covered")
		}
	})
}
