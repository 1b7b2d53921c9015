// Package suggest finds the narrowest rules that allow a call, or why no safe rule does. It reads and starts nothing.
package suggest

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

// Need is what it takes to allow a call: all of the rules, or if there is an obstacle something other than a rule.
type Need struct {
	Rules []string
	// Whole is one rule that does as well as all of them, if there is one.
	Whole    string
	Obstacle Obstacle
	// IsOutside is true for a file outside the job's directory. A rule can allow that.
	IsOutside bool
}

// Obstacle is why no rule is suggested.
type Obstacle struct {
	// Cause is the refusal's cause, if the obstacle shows it.
	Cause probe.Cause
	Cure  string
}

const useScript = "Put it in a script, and allow that script."

// The obstacles.
var (
	tooComplex   = Obstacle{Cure: "No narrow rule is sure to match a command of this form. " + useScript}
	opensShell   = Obstacle{Cure: "A rule for it could let the job run any code. " + useScript}
	hasStar      = Obstacle{Cure: "Its * would be a wildcard in a rule. " + useScript}
	alwaysAsks   = Obstacle{Cure: "Claude asks about this form of the command, whatever is allowed. " + useScript}
	afterCd      = Obstacle{Cure: "After a cd, claude asks about this whatever is allowed. " + useScript}
	HasSecret    = Obstacle{Cure: "A rule for it could hold a credential. " + useScript}
	NoNarrowRule = Obstacle{Cure: "No narrow rule can be made of it. Write one by hand if the job needs this call."}

	ProtectedPath = Obstacle{probe.CauseProtected,
		"No rule opens this path. Have the job write somewhere else, or make the change outside Claude Code."}
	OutsideCommand = Obstacle{probe.CauseOutside,
		"No Bash rule opens a path outside. Add its directory to permissions.additionalDirectories, " +
			"and allow the command too unless it only reads."}
)

// Place is where a call was made.
type Place struct {
	// Dir is where the job started, and ShellDir where its shell was.
	Dir, ShellDir string
	Home          string
	// ExtraDirs are the job's additional directories.
	ExtraDirs []string
}

// nameForm matches the name of a tool or a host.
var nameForm = lazy.Regexp(`^[\w.-]+$`)

// Needs says what would allow the call.
func (at Place) Needs(call probe.Attempt) Need {
	tool := call.Tool
	switch {
	case call.IsCut && tool == "Bash":
		return Need{Obstacle: tooComplex}
	case call.IsCut, !nameForm().MatchString(tool):
	case strings.HasPrefix(tool, "mcp__") && strings.Count(tool, "__") > 1, tool == "WebSearch":
		return Need{Rules: []string{tool}}
	case call.Subject == "":
	case tool == "Bash":
		return at.CommandNeeds(call.Subject)
	case IsPathTool(tool):
		return at.pathNeeds(GoverningTool(tool), at.Resolve(call.Subject))
	case tool == "WebFetch":
		return fetchNeeds(call.Subject)
	case tool == "Skill" && !strings.Contains(call.Subject, "*"):
		return Need{Rules: []string{FormatRule(tool, strings.TrimPrefix(call.Subject, "/"))}}
	}
	return Need{Obstacle: NoNarrowRule}
}

// GoverningTool returns the tool whose rules govern this one: Read or Edit for a tool on files, or else itself.
func GoverningTool(tool string) string { return cmp.Or(claudecode.PathRuleTools[tool], tool) }

// IsPathTool reports whether Read or Edit rules govern the tool.
func IsPathTool(tool string) bool {
	return GoverningTool(tool) == "Read" || GoverningTool(tool) == "Edit"
}

func (at Place) pathNeeds(tool, path string) Need {
	found := Need{IsOutside: at.isOutside(path)}
	switch {
	case tool == "Edit" && at.isProtected(path):
		found.Obstacle = ProtectedPath
	case strings.ContainsAny(path, `*?\`), path == "/", path == at.Home, path == at.Dir:
		found.Obstacle = NoNarrowRule
	default:
		found.Rules = []string{at.pathRule(tool, path)}
	}
	return found
}

func fetchNeeds(address string) Need {
	parsed, err := url.Parse(address)
	if err != nil || !nameForm().MatchString(parsed.Hostname()) {
		return Need{Obstacle: NoNarrowRule}
	}
	return Need{Rules: []string{"WebFetch(domain:" + strings.ToLower(parsed.Hostname()) + ")"}}
}

// pathRule returns a rule for .claude/settings.json. As in gitignore, one for a directory covers all that is in it.
func (at Place) pathRule(tool, path string) string {
	pattern := at.Relative(path)
	switch {
	case filepath.IsAbs(pattern):
		pattern = "/" + path
	case !strings.Contains(pattern, "/"), strings.ContainsAny(pattern[:1], "!#~ "):
		// A lone name would match at any depth.
		pattern = "/" + pattern
	}
	return FormatRule(tool, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern))
}

var escapeSpec = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)

// FormatRule returns the rule whose specifier is this text.
func FormatRule(tool, spec string) string { return rule.Format(tool, escapeSpec.Replace(spec)) }

// Resolve makes a path absolute.
func (at Place) Resolve(path string) string { return source.ResolveTilde(at.Home, at.ShellDir, path) }

// Relative returns path as seen from the job's directory. One that is outside stays as it is.
func (at Place) Relative(path string) string {
	relative, err := filepath.Rel(at.Dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return relative
}

func (at Place) isOutside(path string) bool {
	holds := func(dir string) bool { return source.Within(dir, path) }
	return !holds(at.Dir) && !slices.ContainsFunc(at.ExtraDirs, holds)
}

func (at Place) isProtected(path string) bool { return policy.IsProtected(at.Relative(path)) }

// IsPlainText reports whether text is one line that is printed as it is.
func IsPlainText(text string) bool {
	isOdd := func(c rune) bool { return !unicode.IsGraphic(c) || c == unicode.ReplacementChar }
	return !strings.ContainsFunc(text, isOdd)
}
