package checks

import (
	"net/url"
	"path/filepath"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

const maxAlternatives = 16

var tighten = strings.NewReplacer(" /", "/", "/ ", "/")

func badCommand(p *Pass, e *settings.Entry) *defect {
	if e.Tool != "Bash" {
		return nil
	}
	command := strings.TrimSpace(e.RawSpec)
	prefix, isPrefix := strings.CutSuffix(command, ":*")
	switch {
	case strings.Contains(command, "\u00a0") && !strings.ContainsAny(command, `"'`):
		return dead("A no-break space, as web pages give, is not a space.", rule.Format("Bash", strings.ReplaceAll(command, "\u00a0", " ")))
	case isPrefix && strings.TrimSpace(prefix) == "":
		return dead(`No command stands before ":*".`, "Bash")
	case isPrefix && strings.HasSuffix(prefix, " "):
		return dead(`The space before ":*" becomes part of the command.`, rule.Format("Bash", strings.TrimSpace(prefix)+" *"))
	case strings.Contains(prefix, ":* "):
		return doubt(`":*" is a wildcard only at the very end; elsewhere it is a colon, or the rule is skipped.`,
			rule.Format("Bash", strings.NewReplacer(" :*", " *", ":*", " *").Replace(command)))
	case !strings.Contains(command, "*") || !shell.IsCompound(strings.ReplaceAll(e.Spec, "*", "x")):
		return nil
	case !e.Restricts:
		return dead("A wildcard rule is matched against each command of a pipeline or list on its own. Allow each command.")
	case p.Version.Has(claudecode.CompoundDeny):
		return nil
	}
	d := dead("Before Claude Code " + string(claudecode.CompoundDeny) + ", a wildcard rule never matches across |, && or ;. " +
		"Write the rule for one of the commands.")
	// A pattern that starts with a wildcard can match inside a quoted argument.
	d.doubtful = p.Version == "" || strings.HasPrefix(command, "*") && !strings.Contains(command, "|")
	return d
}

func badPath(_ *Pass, e *settings.Entry) *defect {
	if !e.IsPath() {
		return nil
	}
	spec := e.RawSpec
	with := func(specs ...string) (rules []string) {
		for _, spec := range specs {
			rules = append(rules, rule.Format(e.Tool, spec))
		}
		return rules
	}
	const noVariables = "Variables are not expanded in a path."
	if path, ok := withoutVariable(spec, ""); ok {
		return dead(noVariables, with(path)...)
	}
	switch first, _, _ := strings.Cut(strings.TrimLeft(spec, "/"), "/"); {
	case strings.Contains(spec, "${") || isVariable(first):
		return dead(noVariables + " Write it from ~/, // or the project.")
	case len(spec) > 2 && strings.ContainsAny(spec[:1], `"'`) && spec[0] == spec[len(spec)-1]:
		return dead("Quotes are taken as part of the file name.", with(spec[1:len(spec)-1])...)
	case strings.HasPrefix(spec, " "):
		return dead("Spaces are taken as part of the file name.", with(tighten.Replace(strings.TrimSpace(spec)))...)
	case hasWindowsSeparator(e.Spec) && strings.Contains(first, ":"):
		return doubt("This is a Windows path, which matches nothing on Linux or macOS.")
	case hasWindowsSeparator(e.Spec):
		return dead("A backslash escapes the next character, and separates nothing.", with(strings.ReplaceAll(e.Spec, `\`, "/"))...)
	case e.HasParentStep() && !strings.HasPrefix(spec, "//") && !strings.HasPrefix(spec, "~/"):
		return dead("A pattern cannot leave its anchor with \"..\". Write the path from // or ~/, such as " +
			rule.Format(e.Tool, "/"+filepath.Join(e.At.Start, spec)) + " on this machine.")
	}
	before, rest, _ := strings.Cut(spec, "{")
	if list, after, closed := strings.Cut(rest, "}"); closed && strings.Contains(list, ",") {
		var specs []string
		if !strings.Contains(rest, "{") && strings.Count(list, ",") < maxAlternatives {
			for alternative := range strings.SplitSeq(list, ",") {
				specs = append(specs, before+alternative+after)
			}
		}
		return dead("Braces are not expanded in a path.", with(specs...)...)
	}
	return nil
}

// withoutVariable replaces a leading variable that has a spelling of its own; project is that of the project.
func withoutVariable(path, project string) (string, bool) {
	first, rest, hasRest := strings.Cut(strings.TrimLeft(path, "/"), "/")
	anchor, ok := map[string]string{"HOME": "~", "CLAUDE_PROJECT_DIR": project, "PWD": project}[strings.Trim(first, "${}")]
	if !hasRest && project != "" {
		return anchor, ok && strings.HasPrefix(first, "$")
	}
	return anchor + "/" + rest, ok && hasRest && strings.HasPrefix(first, "$")
}

// isVariable takes only capitals for one, since web frameworks name files like $id.tsx.
func isVariable(segment string) bool {
	return len(segment) > 2 && segment[0] == '$' && strings.Trim(segment[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

func hasWindowsSeparator(spec string) bool {
	for _, after := range strings.Split(spec, `\`)[1:] {
		if after != "" && (strings.HasPrefix(after, "**") || !strings.ContainsAny(after[:1], `[]*?!#(){}+^$| `)) {
			return true
		}
	}
	return false
}

func badDomain(_ *Pass, e *settings.Entry) *defect {
	if e.Tool != "WebFetch" || e.Spec == "" {
		return nil
	}
	address, hasPrefix := strings.CutPrefix(e.Spec, "domain:")
	if hasPrefix && (!strings.ContainsAny(address, ":/") || strings.HasPrefix(address, "[")) || e.Parameter() == "prompt" {
		return nil
	}
	d := dead(`WebFetch matches "domain:" and a host name, with no scheme, port or path.`)
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	if parsed, err := url.Parse("//" + strings.TrimSuffix(address, ":*")); err == nil && parsed.Hostname() != "" {
		d.replacements = []string{"WebFetch(domain:" + parsed.Hostname() + ")"}
	}
	return d
}
