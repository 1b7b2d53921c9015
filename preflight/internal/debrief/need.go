package debrief

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/probe"
)

// need is what it takes to allow a call: all of the rules, or if there is an obstacle something other than a rule.
type need struct {
	rules []string
	// whole is one rule that does as well as all of them, if there is one.
	whole    string
	obstacle obstacle
	// isOutside is true for a file outside the job's directory. A rule can allow that.
	isOutside bool
}

// obstacle is why no rule is suggested.
type obstacle struct {
	// cause is the refusal's cause, if the obstacle shows it.
	cause probe.Cause
	cure  string
}

const useScript = "Put it in a script, and allow that script."

var (
	tooComplex = obstacle{cure: "No narrow rule is sure to match a command of this form. " + useScript}
	opensShell = obstacle{cure: "A rule for it could let the job run any code. " + useScript}
	hasStar    = obstacle{cure: "Its * would be a wildcard in a rule. " + useScript}
	alwaysAsks = obstacle{cure: "Claude asks about this form of the command, whatever is allowed. " + useScript}
	afterCd    = obstacle{cure: "After a cd, claude asks about this whatever is allowed. " + useScript}
	hasSecret  = obstacle{cure: "A rule for it could hold a credential. " + useScript}
	noNarrow   = obstacle{cure: "No narrow rule can be made of it. Write one by hand if the job needs this call."}

	maybeGuard = obstacle{cure: "A guard may have stopped it. The session's transcript or stream would tell."}

	protectedPath = obstacle{probe.CauseProtected,
		"No rule opens this path. Have the job write somewhere else, or make the change outside Claude Code."}
	outsideCommand = obstacle{probe.CauseOutside,
		"No Bash rule opens a path outside. Add its directory to permissions.additionalDirectories."}
)

// place is where a call was made.
type place struct {
	// dir is where the job started, and shellDir where its shell was.
	dir, shellDir string
	home          string
}

var toolName = regexp.MustCompile(`^[\w-]+$`)

func (at place) needs(call probe.Attempt) need {
	switch tool := call.Tool; {
	case call.IsCut && tool == "Bash":
		return need{obstacle: tooComplex}
	case call.IsCut, !toolName.MatchString(tool):
	case strings.HasPrefix(tool, "mcp__") && strings.Count(tool, "__") > 1, tool == "WebSearch":
		return need{rules: []string{tool}}
	case call.Subject == "":
	case tool == "Bash":
		return at.commandNeeds(call.Subject)
	case isPathTool(tool):
		return at.pathNeeds(tool, at.resolve(call.Subject))
	case tool == "WebFetch":
		return fetchNeeds(call.Subject)
	case tool == "Skill" && !strings.Contains(call.Subject, "*"):
		return need{rules: []string{formatRule(tool, strings.TrimPrefix(call.Subject, "/"))}}
	}
	return need{obstacle: noNarrow}
}

func isPathTool(tool string) bool {
	return tool == "Read" || tool == "Edit" || claudecode.PathRuleTools[tool] != ""
}

func (at place) pathNeeds(tool, path string) need {
	isRead := tool == "Read" || claudecode.PathRuleTools[tool] == "Read"
	found := need{isOutside: at.isOutside(path)}
	switch {
	case !isRead && at.isProtected(path):
		found.obstacle = protectedPath
	case strings.ContainsAny(path, `*?\`), path == "/", path == at.home, path == at.dir:
		found.obstacle = noNarrow
	case isRead:
		found.rules = []string{at.pathRule("Read", path)}
	default:
		found.rules = []string{at.pathRule("Edit", path)}
	}
	return found
}

func fetchNeeds(address string) need {
	parsed, err := url.Parse(address)
	if err != nil || !regexp.MustCompile(`^[\w.-]+$`).MatchString(parsed.Hostname()) {
		return need{obstacle: noNarrow}
	}
	return need{rules: []string{"WebFetch(domain:" + strings.ToLower(parsed.Hostname()) + ")"}}
}

// pathRule returns a rule for .claude/settings.json. As in gitignore, one for a directory covers all that is in it.
func (at place) pathRule(tool, path string) string {
	pattern := at.relative(path)
	switch {
	case at.isOutside(path):
		pattern = "/" + path
	case !strings.Contains(pattern, "/"), strings.ContainsAny(pattern[:1], "!#~ "):
		// A lone name would match at any depth.
		pattern = "/" + pattern
	}
	return formatRule(tool, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern))
}

var escapeSpec = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)

func formatRule(tool, spec string) string { return rule.Format(tool, escapeSpec.Replace(spec)) }

func (at place) resolve(path string) string {
	switch {
	case path == "~", strings.HasPrefix(path, "~/"):
		return filepath.Join(at.home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(at.shellDir, path)
}

// relative returns path as seen from the job's directory. One that is outside stays as it is.
func (at place) relative(path string) string {
	relative, err := filepath.Rel(at.dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return relative
}

func (at place) isOutside(path string) bool { return filepath.IsAbs(at.relative(path)) }

func (at place) isProtected(path string) bool { return policy.IsProtected(at.relative(path)) }
