package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func TestSplitClaudeArgs(t *testing.T) {
	for lines, want := range map[string]string{
		`--allowedTools "Bash(gh pr diff:*),Read"`:          `--allowedTools|Bash(gh pr diff:*),Read`,
		`--max-turns 5 --setting-sources user`:              `--max-turns|5|--setting-sources|user`,
		`--model=x --setting-sources=''`:                    `--model=x|--setting-sources=`,
		`--allowedTools Bash(git commit -m "*") Read -p`:    `--allowedTools|Bash(git commit -m "*")|Read|-p`,
		`--settings {"model": "a b"} --bare`:                `--settings|{"model": "a b"}|--bare`,
		`--settings={"model": "a b"}`:                       `--settings={"model": "a b"}`,
		`--settings my file.json`:                           `--settings=my file.json`,
		`--settings my\ file.json`:                          `--settings|my file.json`,
		`--settings="my file.json"`:                         `--settings=my file.json`,
		"--add-dir=`touch $HOME`":                           "--add-dir=`touch $HOME`",
		"--allowedTools\nBash(git *)\n'Read(a b)' Edit":     `--allowedTools|Bash(git *)|Read(a b)|Edit`,
		"--system-prompt don't\n--bare\n--name it's":        `--system-prompt|don't|--bare|--name|it's`,
		"--mcp-config '{\n\"a\": 1\n}' --bare\n-p":          "--mcp-config|{\n\"a\": 1\n}|--bare|-p",
		"# --bare\n--model x \\\n--tools Read # not --bare": `--model|x|--tools|Read`,
		`--name "a \"b\" \c"`:                               `--name|a "b" \c`,
	} {
		got := strings.Join(splitClaudeArgs(strings.Split(lines, "\n")), "|")
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", lines, got, want)
		}
	}
}

func TestSplitClaudeArgsUndoesShellQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`[ab '"\\$(){},#=*-]{0,6}`)).Draw(t, "words")
		words = append([]string{"-p"}, words...)
		var line []string
		for _, word := range words {
			quoted, _ := syntax.Quote(word, syntax.LangPOSIX)
			line = append(line, quoted)
		}
		if diff := cmp.Diff(words, splitClaudeArgs([]string{strings.Join(line, " ")})); diff != "" {
			t.Fatalf("%s\n%s", line, diff)
		}
	})
}

func FuzzSplitClaudeArgs(f *testing.F) {
	f.Add("--a 'b\nc' (d \\\n# e")
	f.Fuzz(func(t *testing.T, text string) {
		if words := splitClaudeArgs(strings.Split(text, "\n")); len(strings.Join(words, "")) > len(text) {
			t.Fatalf("%q grew to %q", text, words)
		}
	})
}
