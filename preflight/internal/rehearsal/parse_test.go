package rehearsal

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/source"
)

var anchors = rule.Anchors{Home: "/no/home", Source: "/no/app", Start: "/no/app"}

func TestALineBecomesAnInput(t *testing.T) {
	for line, want := range map[string]string{
		`allow Bash(npm test)`:                  `{"command":"npm test"}`,
		"deny\t Bash ( rm -rf * )  # and (so)":  `{"command":"rm -rf *"}`,
		`deny Bash(echo $(a) # b)`:              `{"command":"echo $(a) # b"}`,
		`deny Bash(: ") #" ') #') # it's`:       `{"command":": \") #\" ') #'"}`,
		`deny Bash({"command": "\") #"}) # (b)`: `{"command": "\") #"}`,
		`deny Write(it's/$id) # (so)`:           `{"file_path":"/no/app/it's/$id","content":""}`,
		`deny Bash(echo ")" OLD)`:               `{"command":"echo \")\" OLD"}`,
		`deny Bash({ "a"; })`:                   `{"command":"{ \"a\"; }"}`,
		`guard Bash({"command": "a"})`:          `{"command": "a"}`,
		`allow mcp__db__query`:                  `{}`,
		`allow mcp__db__query # note`:           `{}`,
		`allow mcp__db__query {"sql": ") #"}`:   `{"sql": ") #"}`,
		`deny Read(~/.ssh/../key)`:              `{"file_path":"/no/home/key","limit":1}`,
		`deny Write(../a b)`:                    `{"file_path":"/no/a b","content":""}`,
		`deny Glob(src/**/*.ts)`:                `{"pattern":"/no/app/src/**/*.ts"}`,
		`deny Edit(/no/x)`:                      `{"file_path":"/no/x","old_string":"","new_string":"\n","replace_all":true}`,
	} {
		test, err := parseLine(line)
		if got := test.Call.input(anchors); err != nil || got != want {
			t.Errorf("%s: got %s, %v", line, got, err)
		}
	}
}

func TestAMalformedLineHasACure(t *testing.T) {
	for line, want := range map[string]string{
		"Allow Bash(a)":                   "does not start with",
		"allow":                           "names no tool",
		"allow (a)":                       "names no tool",
		"allow Bash":                      "no input",
		"allow Bash( )":                   "no input",
		"allow Bash(a":                    "closing parenthesis",
		"allow Bash(a) b":                 "closing parenthesis",
		"allow Bash a":                    "closing parenthesis",
		"allow bash(a)":                   "`Bash`",
		"allow Bsh(a)":                    "no short form",
		"allow Bash(npm test:*)":          "pattern",
		"deny Read(*.env)":                "pattern",
		"deny Read($HOME/key)":            "without quotes or variables",
		`deny Read("a b")`:                "without quotes or variables",
		`deny Bash(echo "a)`:              "Close its quotes",
		"deny mcp__db":                    "pattern",
		"deny mcp__db__*":                 "pattern",
		"deny mcp__my.db__a":              "dot",
		"deny WebFetch(domain:a.example)": "not a URL",
		`deny Bash({"command": })`:        "JSON",
		`deny Tool({"a": 1} {"a": 1})`:    "JSON",
		"deny Bash(a\x00)":                "not text",
		"deny Bash(a)\rdeny Bash(b)":      "not text",
		"deny Bash(" + strings.Repeat("a", maxLineBytes) + ")": "longer than",
	} {
		tests, malformed := Parse(source.Inline("--expect", line))
		if len(tests) != 0 || len(malformed) != 1 || !strings.Contains(malformed[0].Message+malformed[0].Cure, want) {
			t.Errorf("%.40q: got %v, %+v", line, tests, malformed)
		}
	}
}

func TestTooManyTestsAreRefusedAsAWhole(t *testing.T) {
	most := strings.Repeat("deny Read(a)\n", maxTests)
	if tests, malformed := Parse(source.Inline("", most)); len(tests) != maxTests || malformed != nil {
		t.Fatalf("got %d tests, %v", len(tests), malformed)
	}
	if tests, malformed := Parse(source.Inline("", most+most)); tests != nil || len(malformed) != 1 {
		t.Fatalf("got %d tests, %d findings", len(tests), len(malformed))
	}
}

func TestSpacingChangesNoTest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := func() string { return rapid.StringMatching(`[ \t]{0,3}`).Draw(t, "space") }
		want := Test{
			Expect: rapid.SampledFrom([]Expect{Allow, Deny, Guard}).Draw(t, "expect"),
			Call:   Call{"Bash", rapid.StringMatching(`echo( [ -!$-&*-_a-~é]*[a-z])?`).Draw(t, "command")},
		}
		if want.Call.fault() != nil {
			t.Skip("no shell would run it")
		}
		ending := rapid.SampledFrom([]string{"", "\n", "\r\n", "\r\n\r\n# end"}).Draw(t, "ending")
		line := space() + string(want.Expect) + " " + space() + "Bash" + space() +
			"(" + space() + want.Call.Argument + space() + ")" + space() + ending
		tests, malformed := Parse(source.Inline("", line))
		if len(tests) != 1 || malformed != nil || tests[0].Expect != want.Expect || tests[0].Call != want.Call {
			t.Fatalf("%q: got %v, %v", line, tests, malformed)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("allow Bash(a) # b\r\ndeny Read(~/x)\nguard mcp__a__b {\"c\": 1}\ndeny WebFetch(https://a/)\nx")
	f.Fuzz(func(t *testing.T, text string) {
		tests, malformed := Parse(source.Inline("", text))
		for _, test := range tests {
			if test.Call.Tool == "Edit" {
				continue // Its input depends on a file.
			}
			input := jsontext.Value(test.Call.input(anchors))
			if !input.IsValid() || input.Kind() != '{' {
				t.Fatalf("%v has the input %s", test, input)
			}
		}
		for _, found := range malformed {
			if found.Message == "" || found.Cure == "" {
				t.Fatalf("%+v", found)
			}
		}
	})
}
