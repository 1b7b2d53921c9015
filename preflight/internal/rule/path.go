package rule

import (
	"path"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
)

// Anchors are the directories that a path rule can be relative to.
type Anchors struct {
	Home   string // for ~/x
	Source string // for /x
	Start  string // for x and ./x
}

// Glob returns a path rule's pattern as an absolute glob. A deny or ask rule restricts.
func (r Rule) Glob(at Anchors, restricts bool) string {
	spec := strings.TrimRight(r.Spec, " ")
	if strings.HasSuffix(spec, "/") {
		// Only a directory matches, and a lone name does so at any depth.
		spec, restricts = spec+"**", true
	}
	switch {
	case strings.HasPrefix(spec, "//"):
		return path.Clean(spec)
	case strings.HasPrefix(spec, "~/"):
		return path.Join(at.Home, spec[1:])
	case strings.HasPrefix(spec, "/"):
		return path.Join(at.Source, spec)
	}
	spec = strings.TrimPrefix(spec, "./")
	name := spec
	if restricts {
		name = strings.TrimSuffix(name, "/**")
	}
	// As in gitignore, a lone name matches at any depth.
	if name != "**" && !strings.Contains(name, "/") {
		return path.Join(at.Start, "**", spec)
	}
	return path.Join(at.Start, spec)
}

// HasParentStep reports whether a path rule has a ".." segment.
func (r Rule) HasParentStep() bool { return r.IsPath() && strings.Contains("/"+r.Spec+"/", "/../") }

// HasGlob reports whether a path pattern is more than a literal path.
func HasGlob(pattern string) bool { return strings.ContainsAny(pattern, globChars) }

const globChars = `*?[\`

// LiteralDir returns the longest leading directory of pattern that holds no glob, or all of a literal one.
func LiteralDir(pattern string) string {
	i := strings.IndexAny(pattern, globChars)
	if i >= 0 {
		return path.Dir(pattern[:i] + "x")
	}
	return pattern
}

// ConsultedAs returns, for a path rule that claude never consults, the tool that it should name. Otherwise it is "".
func (r Placed) ConsultedAs() string {
	if r.Spec == "" || r.Flaw != Sound || r.Parameter() != "" {
		return ""
	}
	return claudecode.PathRuleTools[r.Tool]
}
