package rule

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// These bounds keep a lookup's cost constant. Past them a cover is missed, never invented.
const (
	maxPrefix       = 256
	maxGlobsPerDir  = 64
	maxGlobLength   = 256
	maxGlobWildcard = 8
)

// Placed is a rule with what decides its meaning.
type Placed struct {
	Rule
	At        Anchors
	Restricts bool
}

// Parameter returns the name in a deny or ask rule of the form Tool(name:value), or "".
func (r Placed) Parameter() string {
	name, _, ok := strings.Cut(r.Spec, ":")
	name = strings.TrimSpace(name)
	if ok && r.Restricts && len(name) > 1 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") == "" {
		return name
	}
	return ""
}

// Index finds the rules that certainly match every call that another matches.
// It is not a permission engine: where that is in doubt, it finds nothing.
type Index[T any] struct {
	exact    map[string][]T
	prefixes map[string][]T
	lengths  [maxPrefix + 1]bool
	globs    map[string][]glob[T]
	negated  map[string]bool
}

type glob[T any] struct {
	pattern string
	value   T
}

// NewIndex returns an empty index.
func NewIndex[T any]() *Index[T] {
	return &Index[T]{
		exact: map[string][]T{}, prefixes: map[string][]T{}, globs: map[string][]glob[T]{}, negated: map[string]bool{},
	}
}

// Add puts a rule in the index, with the value that a lookup returns for it.
func (x *Index[T]) Add(r Placed, value T) {
	if r.Flaw != Sound || r.HasParentStep() {
		return
	}
	if r.IsNegation() {
		x.negated[r.Tool] = true
		return
	}
	form := r.form()
	x.exact[form] = appendFew(x.exact[form], value)
	addPrefix := func(prefix string) {
		if len(prefix) <= maxPrefix {
			x.prefixes[prefix] = appendFew(x.prefixes[prefix], value)
			x.lengths[len(prefix)] = true
		}
	}
	head, isOpenEnded := strings.CutSuffix(form, "*")
	switch {
	case r.IsPath():
		pattern := r.Glob(r.At, r.Restricts)
		dir := strings.TrimSuffix(pattern, "/**")
		key := r.Tool + LiteralDir(pattern)
		if !HasGlob(dir) {
			addPrefix(r.Tool + "(" + dir + "/")
		} else if len(x.globs[key]) < maxGlobsPerDir && isPlainGlob(pattern) {
			x.globs[key] = append(x.globs[key], glob[T]{pattern, value})
		}
	case r.Spec == "" && isOpenEnded && !strings.Contains(head, "*"):
		addPrefix(head)
	case r.Spec == "" && r.IsMCP() && strings.Count(r.Tool, "__") == 1:
		addPrefix(r.Tool + "__")
	case r.Spec == "" && r.Tool != "Edit" && r.Tool != "Read": // Their path rules govern other tools too.
		addPrefix(form + "(")
	case r.Tool == "Bash" && isOpenEnded && !strings.Contains(head, "*"):
		addPrefix(head)
		if command, ok := strings.CutSuffix(head, " "); ok {
			x.exact[command] = appendFew(x.exact[command], value)
		}
	}
}

func appendFew[T any](values []T, value T) []T {
	if len(values) >= 8 {
		return values
	}
	return append(values, value)
}

func isPlainGlob(pattern string) bool {
	isSmall := len(pattern) <= maxGlobLength && strings.Count(pattern, "*") <= maxGlobWildcard
	return isSmall && !strings.ContainsAny(pattern, `{[\`)
}

// IsNegation reports whether the rule is a gitignore "!" pattern, which takes paths out of other rules.
func (r Rule) IsNegation() bool { return r.IsPath() && strings.HasPrefix(r.Spec, "!") }

// form is the text that the index compares: alike for rules that mean the same.
func (r Placed) form() string {
	switch {
	case r.RawSpec == "*" && !r.Restricts && r.Tool != "Bash":
		return r.Tool + "()" // Some releases confine such a grant to the working directory.
	case r.Spec == "" || r.Tool == "WebFetch" && r.Spec == "domain:*":
		return r.CurrentTool()
	case r.IsPath():
		return r.Tool + "(" + r.Glob(r.At, r.Restricts)
	case r.Tool == "WebFetch":
		return r.Tool + "(" + strings.ToLower(r.Spec)
	}
	if command, ok := strings.CutSuffix(r.Spec, ":*"); ok && r.Tool == "Bash" && !strings.Contains(command, "*") {
		return "Bash(" + command + " *"
	}
	return r.CurrentTool() + "(" + r.Spec
}

// Covering returns the values of rules that cover r, those that mean the same as r first.
func (x *Index[T]) Covering(r Placed) []T {
	if r.Flaw != Sound || r.HasParentStep() || r.IsNegation() || r.IsPath() && x.negated[r.Tool] {
		return nil
	}
	form := r.form()
	found := append([]T(nil), x.exact[form]...)
	reach := min(len(form), maxPrefix)
	if r.Tool == "Bash" && strings.ContainsAny(r.Spec, "&|;<>`\n(") {
		reach = len("Bash(") // A command prefix says nothing about a second command.
	}
	for n := range reach + 1 {
		if x.lengths[n] {
			found = append(found, x.prefixes[form[:n]]...)
		}
	}
	switch {
	case r.IsPath():
		found = append(found, x.coveringGlobs(r.Tool, r.Glob(r.At, r.Restricts))...)
	case r.Tool == "WebFetch" && len(form) <= maxPrefix:
		for _, parent, ok := strings.Cut(form, "."); ok; _, parent, ok = strings.Cut(parent, ".") {
			found = append(found, x.exact["WebFetch(domain:*."+parent]...)
		}
	}
	return found
}

// coveringGlobs matches globs against the narrower pattern as if it were a path. That is sound while
// the wider one has no "?" to match a "*" with, and no single "*" stands against a "**".
func (x *Index[T]) coveringGlobs(tool, narrow string) (found []T) {
	if len(x.globs) == 0 || !isPlainGlob(narrow) {
		return nil
	}
	// Many segments in the place of "**" can only be matched by another "**".
	sample := strings.ReplaceAll(narrow, "/**", strings.Repeat("/\x00", maxGlobWildcard+1))
	shallow := strings.ReplaceAll(strings.ReplaceAll(narrow, "/**/", "/"), "/**", "/\x00")
	for dir := LiteralDir(narrow); ; dir = path.Dir(dir) {
		for _, wide := range x.globs[tool+dir] {
			if !strings.Contains(wide.pattern, "?") && matches(wide.pattern, sample) && matches(wide.pattern, shallow) {
				found = append(found, wide.value)
			}
		}
		if dir == path.Dir(dir) {
			return found
		}
	}
}

// matches follows gitignore: a pattern that matches a directory matches all that is in it,
// and "dir/**" does not match a file named dir.
func matches(pattern, name string) bool {
	if strings.HasSuffix(pattern, "/**") {
		return doublestar.MatchUnvalidated(pattern+"/*", name)
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**/*", name)
}

// Covers reports whether any rule covers r.
func (x *Index[T]) Covers(r Placed) bool { return len(x.Covering(r)) > 0 }

// Same reports whether two rules mean the same.
func Same(a, b Placed) bool { return a.form() == b.form() }
