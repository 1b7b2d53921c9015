package checks

import (
	"regexp"
	"strings"
	"sync"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

const maxHookScript = 64 << 10

var (
	installs           = lazyPattern(`(?i)install|\b(?:setup|bootstrap|build|make|uv +sync|p?npm +c?i)\b`)
	readsStandardInput = lazyPattern(`stdin|\$\(cat\b|\bread\s+-|(?:^|[(;&\n])\s*jq\s`)
)

// lazyPattern compiles on first use, which keeps the program's start fast.
func lazyPattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// hookSearch looks for something in the commands of hooks, and at the start of the scripts that they run.
type hookSearch struct {
	input *Input
	find  func(text string) string
	// inScript has what was found in each script, so that none is read twice.
	inScript map[string]string
}

func newHookSearch(in *Input, find func(text string) string) *hookSearch {
	return &hookSearch{input: in, find: find, inScript: map[string]string{}}
}

// in returns the first find in a hook, or "".
func (s *hookSearch) in(hook placedHook) string {
	found := s.find(hook.Node.Get("command").Str())
	for _, call := range shell.Needs(hook.Node, hook.place(s.input)) {
		if found == "" && call.Script() != "" {
			found = s.script(call.Path(call.Script()))
		}
	}
	return found
}

func (s *hookSearch) script(path string) string {
	found, isKnown := s.inScript[path]
	if isKnown || !s.input.OnMachine && !source.Within(s.input.Root, path) {
		return found
	}
	script := source.ReadStart(s.input.Root, path, maxHookScript)
	if script != nil {
		found = s.find(script.Text)
	}
	s.inScript[path] = found
	return found
}

// imaginedVariable returns a variable that text reads and claude does not set.
// A hook that also reads its standard input has the variable only as a fallback, or in a comment.
func imaginedVariable(text string) string {
	for _, name := range claudecode.ImaginedHookVariables {
		if strings.Contains(text, name) && !strings.Contains(text, name+"=") && !readsStandardInput().MatchString(text) {
			return name
		}
	}
	return ""
}
