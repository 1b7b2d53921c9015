package policy

import (
	"path/filepath"
	"strings"

	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

const (
	maxAlternatives  = 16
	prefixMarkInPath = `":*" is a wildcard only in a Bash rule.`
)

func unconsulted(e *settings.Entry) *Defect {
	tool := e.ConsultedAs()
	if tool == "" {
		return nil
	}
	return dead("Claude Code checks paths against Edit and Read rules only.", rule.Format(tool, e.RawSpec)).of(Unconsulted)
}

var tighten = strings.NewReplacer(" /", "/", "/ ", "/")

func badPath(e *settings.Entry) *Defect {
	if !e.IsPath() {
		return nil
	}
	const noVariables = "Variables are not expanded in a path."
	spec := e.RawSpec
	first, rest, hasRest := strings.Cut(strings.TrimLeft(spec, "/"), "/")
	anchor, hasSpelling := anchorFor(first, "")
	switch {
	case hasSpelling && hasRest:
		return dead(noVariables, rule.Format(e.Tool, anchor+"/"+rest))
	case strings.Contains(spec, "${") || isVariable(first):
		return dead(noVariables).advise("Write it from ~/, // or the project.")
	case strings.HasSuffix(spec, ":*"):
		return dead(prefixMarkInPath, withSpec(e.Tool, asGlob(spec))).skipped()
	case unquoted(spec) != spec:
		return dead("Quotes are taken as part of the file name.", rule.Format(e.Tool, unquoted(spec)))
	case strings.HasPrefix(spec, " "):
		return dead("Spaces are taken as part of the file name.",
			rule.Format(e.Tool, tighten.Replace(strings.TrimSpace(spec))))
	case hasWindowsSeparator(e.Spec) && strings.Contains(first, ":"):
		return dead("This is a Windows path, which matches nothing on Linux or macOS.").only(Likely)
	case hasWindowsSeparator(e.Spec):
		return dead("A backslash escapes the next character, and separates nothing.",
			rule.Format(e.Tool, strings.ReplaceAll(e.Spec, `\`, "/")))
	case e.HasParentStep() && !strings.HasPrefix(spec, "//") && !strings.HasPrefix(spec, "~/"):
		here := rule.Format(e.Tool, "/"+filepath.Join(e.At.Start, spec))
		return dead(`A pattern cannot leave its anchor with "..".`).
			advise("Write the path from // or ~/, such as " + here + " on this machine.")
	}
	return braces(e)
}

// asGlob respells a path that ends with ":*".
func asGlob(spec string) string {
	prefix := strings.TrimSuffix(spec, ":*")
	if strings.HasSuffix(prefix, "*") {
		return prefix
	}
	return prefix + "*"
}

func braces(e *settings.Entry) *Defect {
	before, rest, _ := strings.Cut(e.RawSpec, "{")
	list, after, isClosed := strings.Cut(rest, "}")
	if !isClosed || !strings.Contains(list, ",") {
		return nil
	}
	defect := dead("Braces are not expanded in a path.")
	if strings.Contains(rest, "{") || strings.Count(list, ",") >= maxAlternatives {
		return defect.advise("Write a rule for each alternative.")
	}
	for alternative := range strings.SplitSeq(list, ",") {
		defect.Replacements = append(defect.Replacements, rule.Format(e.Tool, before+alternative+after))
	}
	return defect
}

// anchorFor returns what to write for a variable that has a spelling of its own. That of the project is given.
func anchorFor(segment, project string) (string, bool) {
	if !strings.HasPrefix(segment, "$") {
		return "", false
	}
	switch strings.Trim(segment, "${}") {
	case "HOME":
		return "~", true
	case "CLAUDE_PROJECT_DIR", "PWD":
		return project, true
	}
	return "", false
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

func (p *Policy) missingDirectory(row *ledger.Row) *Defect {
	if row.State == ledger.Loaded || p.IsDir(row.DirectoryPath()) {
		return nil
	}
	if !strings.ContainsAny(row.Text, "$*") {
		return dead("It has to exist when claude starts.").of(MissingDirectory).
			advise("Create " + row.DirectoryPath() + " first, or remove the entry.")
	}
	defect := dead("Variables and globs are not expanded here.").of(MissingDirectory)
	first, _, _ := strings.Cut(strings.TrimLeft(row.Text, "/"), "/")
	rest := strings.TrimLeft(row.Text, "/")[len(first):]
	anchor, hasSpelling := anchorFor(first, ".")
	if !hasSpelling || strings.ContainsAny(rest, "$*") {
		return defect.advise("Name one directory; ~ and ../ work.")
	}
	defect.Replacements = []string{anchor + rest}
	return defect
}
