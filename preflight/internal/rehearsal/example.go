package rehearsal

import (
	"fmt"
	"path"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
)

// filler takes the place of a wildcard.
const filler = "example"

// Examples returns a test for each of the repository's and the job's rules, and a line on each that has none.
func (j Job) Examples() (tests []Test, without []string) {
	seen := map[string]bool{}
	for _, file := range j.Files {
		if file.Scope == settings.User || file.Scope == settings.Managed {
			continue
		}
		for _, entry := range file.Entries {
			if entry.List == settings.Directory {
				continue
			}
			test, ok := j.exampleOf(entry)
			if !ok {
				without = append(without, fmt.Sprintf("%s rule %s at %s", entry.List, secret.Hide(entry.Text), entry.Where()))
			} else if !seen[test.String()] {
				seen[test.String()] = true
				tests = append(tests, test)
			}
		}
	}
	return tests, without
}

func (j Job) exampleOf(entry *settings.Entry) (Test, bool) {
	test := Test{Expect: Allow, Call: j.exampleCall(entry.Placed)}
	if entry.List.Restricts() != entry.IsNegation() {
		test.Expect = Deny
	}
	return test, test.ReadsBack() && entry.Flaw == rule.Sound && secret.Hide(entry.Text) == entry.Text
}

func (j Job) exampleCall(r rule.Placed) Call {
	call := Call{Tool: r.CurrentTool()}
	_, tool, isMCP := rule.SplitMCP(call.Tool)
	_, hasShortForm := claudecode.SmallestInputs[call.Tool]
	switch {
	case isMCP && tool == "":
		call.Tool = strings.TrimSuffix(strings.TrimSuffix(call.Tool, "*"), "__") + "__" + filler
	case isMCP:
		call.Tool = strings.ReplaceAll(call.Tool, "*", filler)
	case call.isPath() && r.Spec != "":
		call.Argument = j.examplePath(r)
	case call.Tool == "Grep", call.Tool == "Glob":
		call.Argument = "."
	case call.Tool == "WebFetch":
		call.Argument = "https://" + exampleHost(strings.TrimPrefix(r.Spec, "domain:")) + "/"
	case call.Tool == "Agent" && r.Spec == "":
		call.Argument = "general-purpose"
	case hasShortForm && r.Spec == "":
		call.Argument = filler
	default:
		call.Argument = exampleCommand(r.Spec)
	}
	return call
}

func exampleHost(pattern string) string {
	if pattern == "" || pattern == "*" {
		return filler + ".com"
	}
	return strings.ReplaceAll(pattern, "*", filler)
}

// exampleCommand keeps a command as short as its rule allows: `git push*` gives `git push`.
func exampleCommand(spec string) string {
	if prefix, ok := strings.CutSuffix(spec, ":*"); ok {
		spec = prefix
	} else if !strings.HasSuffix(spec, " *") {
		spec = strings.TrimSuffix(spec, "*")
	}
	return strings.TrimSpace(strings.ReplaceAll(spec, "*", filler))
}

var globPart = lazy.Regexp(`\\.|\*\*/|\*+|\?|\[[^!^\]][^\]]*\]`)

func (j Job) examplePath(r rule.Placed) string {
	r.Spec = strings.TrimPrefix(r.Spec, "!")
	// `.env*` gives `.env`.
	name := path.Base(r.Spec)
	if strings.Count(name, "*") == 1 && len(name) > 1 && !strings.HasSuffix(name, ".*") {
		r.Spec = strings.TrimSuffix(r.Spec, "*")
	}
	// The directories themselves can have any name, so they are set aside first.
	anchor, pattern := j.shorten(r.Glob(r.At, r.Restricts))
	return anchor + globPart().ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part == "**/":
			return ""
		case part[0] == '*':
			return filler
		case part == "?":
			return "x"
		}
		return string([]rune(part)[1])
	})
}

// FirstFile returns the text of a tests file in which every line that is not a comment holds,
// and the results of those lines, each at its place in a file of this name.
func FirstFile(name string, results []Result, without []string) (string, []Result) {
	var written []Result
	var text strings.Builder
	comment := func(line string) { text.WriteString("# " + strings.Join(strings.Fields(line), " ") + "\n") }
	comment("Permission tests: each line is one call, and `claude-preflight test` has claude judge it.")
	comment("allow: it would run. deny: it would not. guard: a hook blocks it (needs --run-hooks).")
	comment("These are examples of the rules. Replace them with what the job needs, and what it must never do.")
	text.WriteString("\n")
	for _, result := range results {
		switch {
		case !result.Holds():
			comment(fmt.Sprintf("Does not hold (%s): %s", result.Verdict, result.Reason))
			text.WriteString("# ")
		case result.doubt != doubt{}:
			comment("Holds, but " + result.doubt.problem)
			text.WriteString("# ")
		default:
			result.At = finding.Location{File: name, Line: strings.Count(text.String(), "\n") + 1}
			written = append(written, result)
		}
		fmt.Fprintf(&text, "%-5s %s\n", result.Expect, result.Call)
	}
	for _, line := range without {
		comment("No example: " + line)
	}
	return text.String(), written
}
