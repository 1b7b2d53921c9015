package policy

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// This file finds patterns that are written in a syntax that claude does not have.
// Each still matches its own text, so none is certainly dead.

// severalInOne finds a list inside one rule: "Bash(a *), Bash(b *)" or "Bash(a:*, b:*)".
func severalInOne(e *settings.Entry) *Defect {
	if !strings.Contains(e.RawSpec, ",") || strings.ContainsAny(e.RawSpec, `"'{`) {
		return nil
	}
	rules := rule.Split(e.Text)
	if len(rules) == 1 && e.Tool == "Bash" {
		rules = nil
		for command := range strings.SplitSeq(e.RawSpec, ",") {
			if !strings.HasSuffix(command, " *") && !strings.HasSuffix(command, ":*") {
				return nil
			}
			rules = append(rules, rule.Format("Bash", strings.TrimSpace(command)))
		}
	}
	isNoRule := func(text string) bool { return !claudecode.IsTool(rule.Parse(text).Tool) }
	if len(rules) < 2 || len(rules) > maxAlternatives || slices.ContainsFunc(rules, isNoRule) {
		return nil
	}
	return dead("Each string is one rule, and a comma in it is a plain character.", rules...).only(Likely)
}

func regularExpression(e *settings.Entry) *Defect {
	isUnquotedCommand := e.Tool == "Bash" && !strings.ContainsAny(e.Spec, `"'`)
	hasClass := isUnquotedCommand && (strings.Contains(e.Spec, `\s+`) || strings.Contains(e.Spec, `\s*`))
	isAnchored := (e.Tool == "Bash" || e.IsPath()) && strings.HasPrefix(e.Spec, "^")
	if !hasClass && !isAnchored {
		return nil
	}
	return dead("A rule is not a regular expression.").only(Likely).advise("Write the plain text, with * for any part.")
}

func literalCommand(e *settings.Entry) *Defect {
	if e.Tool != "Bash" {
		return nil
	}
	hasWildcard := strings.Contains(e.Spec, "*")
	folder, isFolder := strings.CutSuffix(e.RawSpec, "/:*")
	switch {
	case unquoted(e.RawSpec) != e.RawSpec && strings.Contains(e.RawSpec, " ") && !strings.Contains(e.RawSpec, "/"):
		return dead("Quotes are taken as part of the command.", withSpec("Bash", unquoted(e.RawSpec))).only(Likely)
	case !hasWildcard && strings.TrimSpace(e.RawSpec) != e.RawSpec && strings.TrimSpace(e.RawSpec) != "":
		return dead("A space at either end is taken as part of the command.", withSpec("Bash", e.RawSpec)).only(Likely)
	case isFolder && !strings.Contains(folder, " "):
		return dead(`":*" stands for further words, and not for the rest of a path.`, withSpec("Bash", folder+"/*")).
			only(Likely)
	case e.Restricts && hasWildcard && strings.Contains(e.Spec, ">") && !strings.ContainsAny(e.Spec, `"'|&;(`):
		return dead("Claude takes a redirection out of a command before it matches a wildcard.").only(Likely).
			advise("Write an Edit rule for the file.")
	}
	return nil
}

var escapeBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// bracketedName finds a path through a file or folder that is there with a name like [id], as web frameworks have.
func (p *Policy) bracketedName(e *settings.Entry) *Defect {
	if !e.IsPath() || !strings.Contains(e.Spec, "]") || strings.Contains(e.Spec, `\`) {
		return nil
	}
	path := e.Glob(e.At, false)
	end := strings.LastIndex(path, "]")
	restOfName, _, _ := strings.Cut(path[end+1:], "/")
	if !p.Exists(path[:end+1] + restOfName) {
		return nil
	}
	escaped := rule.Format(e.Tool, escapeBrackets.Replace(e.RawSpec))
	return dead("Brackets in a path stand for one of the characters between them.", escaped).only(Likely)
}
