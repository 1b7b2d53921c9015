package rehearsal

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/suggest"
)

// Call is one concrete use of a tool.
type Call struct {
	Tool string
	// Argument is a JSON object with the whole input, or else the tool's main input. It can be empty.
	Argument string
}

func (c Call) String() string { return rule.Format(c.Tool, c.Argument) }

// A shell group starts with a brace too, but never with a brace and a key.
var objectStart = lazy.Regexp(`^\{\s*("[^"]*"\s*:|\}$)`)

func (c Call) isJSON() bool {
	if c.Tool == "Bash" || c.isPath() {
		return objectStart().MatchString(c.Argument)
	}
	return strings.HasPrefix(c.Argument, "{")
}

func (c Call) isPath() bool { return suggest.IsPathTool(c.Tool) }

// shellPath matches a path that only a shell would understand. A name such as routes/$id.tsx is fine.
var shellPath = lazy.Regexp(`^(\$[A-Z_]+/|\$\{|".*"$|'.*'$)`)

// fault returns nil for a call that can be sent.
func (c Call) fault() *fault {
	server, tool, isMCP := rule.SplitMCP(c.Tool)
	_, hasShortForm := claudecode.SmallestInputs[c.Tool]
	switch {
	case strings.Contains(c.Tool, "*"), isMCP && (server == "" || tool == ""):
		return &fault{"this is a pattern, not a call", "Name one tool, such as `mcp__db__query`."}
	case strings.Contains(c.Tool, "."):
		return &fault{"no tool has a dot in its name", "Write `_` in its place, as claude does."}
	case c.isJSON() && !jsontext.Value(c.Argument).IsValid():
		return &fault{"this input is not one JSON object", "Correct it, as in `Bash({\"command\": \"ls\"})`."}
	case c.isJSON():
		return nil
	case !hasShortForm && c.Argument != "":
		return noShortForm(c.Tool)
	case hasShortForm && c.Argument == "":
		return &fault{"this call has no input", "Give it one, such as `Bash(npm test)` or `Read(.env)`."}
	case c.Tool == "Bash" && strings.HasSuffix(c.Argument, ":*"):
		return &fault{"this is a rule's pattern, not a command", "Write one whole command that the job could run."}
	case c.Tool == "Bash" && shell.IsUnfinished(c.Argument):
		return &fault{"no shell would run this command", "Close its quotes and brackets."}
	case c.isPath() && shellPath().MatchString(c.Argument):
		return &fault{"no shell reads this path", "Write it without quotes or variables, from `~/`, `/` or the project."}
	case c.isPath() && c.Tool != "Glob" && strings.Contains(c.Argument, "*"):
		return &fault{"this is a pattern, not a path", "Name one file, which need not exist."}
	case c.Tool == "WebFetch" && hostOf(c.Argument) == "":
		return &fault{"this is not a URL", "Write one, such as `WebFetch(https://example.com/)`."}
	}
	return nil
}

func noShortForm(tool string) *fault {
	for known := range claudecode.SmallestInputs {
		if strings.EqualFold(known, tool) {
			return &fault{"the names of tools are case-sensitive", "Write `" + known + "`."}
		}
	}
	return &fault{"this tool has no short form", "Check its name, or give its input as a JSON object."}
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return parsed.Hostname()
}

// target returns what a rule's specifier is matched against. A path is absolute.
func (c Call) target(at rule.Anchors) string {
	target := c.Argument
	if c.isJSON() {
		var members map[string]jsontext.Value
		_ = json.Unmarshal([]byte(c.Argument), &members)
		target = ""
		_ = json.Unmarshal(members[claudecode.MainParameters[c.Tool]], &target) // Not every tool has one.
	}
	if c.isPath() {
		return source.ResolveTilde(at.Home, at.Start, target)
	}
	return target
}

// input returns the JSON object that the model sends.
func (c Call) input(at rule.Anchors) string {
	switch {
	case c.isJSON():
		return c.Argument
	case c.Argument == "":
		return "{}"
	}
	target := c.target(at)
	if c.Tool == "Glob" && rule.HasGlob(c.Argument) {
		return fmt.Sprintf(`{"pattern":%s}`, jsontree.Quote(target))
	}
	old := ""
	if c.Tool == "Edit" {
		old = somethingIn(target)
	}
	return strings.NewReplacer(
		"MAIN", jsontree.Quote(target), "OLD", jsontree.Quote(old), "NEW", jsontree.Quote("\n"+old),
	).Replace(claudecode.SmallestInputs[c.Tool])
}

// somethingIn returns a character for an Edit to replace, since claude checks that before it checks permission.
// Putting a line break before it keeps a settings file valid, which claude checks too.
func somethingIn(path string) string {
	file, _, err := source.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	if bytes.Contains(start, []byte("\n")) {
		return "\n"
	}
	for _, c := range strings.Trim(string(start), "\ufeff \t\r") {
		return string(c)
	}
	return ""
}
