package policy

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
)

const noBreakSpace = "\u00a0"

var colonToSpace = strings.NewReplacer(" :*", " *", ":*", " *")

func badCommand(e *settings.Entry) *Defect {
	if e.Tool != "Bash" {
		return nil
	}
	command := strings.TrimSpace(e.RawSpec)
	prefix, isPrefix := strings.CutSuffix(command, ":*")
	switch {
	case strings.Contains(command, noBreakSpace) && !strings.ContainsAny(command, `"'`):
		return dead("A no-break space, as web pages give, is not a space.",
			withSpec("Bash", strings.ReplaceAll(command, noBreakSpace, " ")))
	case isPrefix && strings.TrimSpace(prefix) == "":
		return dead(`No command stands before ":*".`, "Bash").skipped()
	case isPrefix && strings.HasSuffix(prefix, " "):
		return dead(`The space before ":*" becomes part of the command.`, withSpec("Bash", colonToSpace.Replace(command)))
	case strings.Contains(prefix, ":* "):
		return innerPrefixMark(command)
	case isPrefix && strings.Contains(prefix, "*") && prefix != "*":
		return wildcardInPrefix(prefix)
	case isPrefix && prefix == "*":
		return dead(literalStar, "Bash")
	}
	return nil
}

func innerPrefixMark(command string) *Defect {
	defect := dead(`":*" is a wildcard only at the very end; elsewhere it is a colon, or the rule is skipped.`,
		withSpec("Bash", colonToSpace.Replace(command))).only(Likely).skipped()
	// Script names such as test:* do hold a colon.
	if strings.Contains(command, " run ") {
		defect.Certainty = Possible
	}
	return defect
}

const literalStar = `In a rule that ends with ":*", every other "*" is a plain character.`

// wildcardInPrefix is never certain, since `rm -rf *` is a command that does hold the character.
func wildcardInPrefix(prefix string) *Defect {
	if strings.HasSuffix(prefix, "*") {
		return dead(literalStar, withSpec("Bash", strings.TrimRight(prefix, "*")+"*")).only(Likely)
	}
	return dead(literalStar, withSpec("Bash", prefix), withSpec("Bash", prefix+" *")).only(Likely)
}

// No subcommand of these programs has a colon in its name.
var colonFreePrograms = strings.Fields(`git gh docker podman kubectl helm terraform tofu npm pip pip3 uv cargo go
	aws gcloud az brew apt apt-get systemctl rm chmod sudo`)

// strayColon finds a colon where a space was meant, as in "git push:main". It leaves "npm run db:drop" alone.
func strayColon(e *settings.Entry) *Defect {
	if e.Tool != "Bash" {
		return nil
	}
	command, isPrefix := strings.CutSuffix(strings.TrimSpace(e.RawSpec), ":*")
	before, after, hasColon := strings.Cut(command, ":")
	words := strings.Fields(before)
	if !hasColon || len(words) == 0 || after == "" || strings.HasSuffix(before, " ") || !isBeforeArguments(words, after) {
		return nil
	}
	meant := before + " " + strings.TrimSpace(after)
	if isPrefix {
		meant += " *"
	}
	defect := dead(`A colon is a plain character, except in ":*" at the very end.`, withSpec("Bash", meant))
	defect.MaySkip = strings.HasPrefix(after, "*")
	return defect.only(Likely).advise("If a space was meant, write one.")
}

// isBeforeArguments reports whether the words end where a command's name does, so that no colon belongs there.
func isBeforeArguments(words []string, after string) bool {
	last := words[len(words)-1]
	isName := strings.Trim(last, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
	switch {
	case !isName || strings.HasPrefix(after, "//") || strings.HasPrefix(after, ":"):
		return false // a path, a pattern, a URL, or a name such as tests::unit
	case len(words) == 1:
		return !slices.Contains(claudecode.BashParameters, last)
	case len(words) == 2 && slices.Contains(colonFreePrograms, words[0]):
		return true
	}
	isRemote := words[0] == "git" && (last == "origin" || last == "upstream")
	return isRemote || strings.HasPrefix(strings.TrimPrefix(after, "*"), "-")
}

func isWildcardCompound(e *settings.Entry) bool {
	return e.Tool == "Bash" && strings.Contains(e.Spec, "*") && shell.IsCompound(strings.ReplaceAll(e.Spec, "*", "x"))
}

func (p *Policy) compound(e *settings.Entry) *Defect {
	switch {
	case !isWildcardCompound(e):
		return nil
	case !e.Restricts:
		return dead("A wildcard rule is matched against each command of a pipeline or list on its own.").
			advise("Allow each command.")
	case !p.Version.Lacks(claudecode.CompoundDeny):
		return nil
	}
	defect := dead("Before Claude Code " + string(claudecode.CompoundDeny) +
		", a wildcard rule never matches across |, && or ;.").advise("Write the rule for one of the commands.")
	// A pattern that starts with a wildcard can match inside a quoted argument.
	if strings.HasPrefix(strings.TrimSpace(e.Spec), "*") && !strings.Contains(e.Spec, "|") {
		defect.Certainty = Possible
	}
	return defect
}

var (
	lacksSpace  = lazy.Regexp(`[^ *|&](\||&&)|(\||&&)[^ *|&]`)
	anyOperator = lazy.Regexp(` *(\|\||\||&&) *`)
)

// tightOperator finds an operator that lacks a space. Claude matches against the command with a space on each side.
func tightOperator(e *settings.Entry) *Defect {
	if !isWildcardCompound(e) || strings.ContainsAny(e.Spec, `"'\`) {
		return nil
	}
	if !lacksSpace().MatchString(e.Spec) {
		return nil
	}
	spaced := anyOperator().ReplaceAllString(e.RawSpec, " $1 ")
	return dead("Claude puts a space on each side of | and && before it matches.", withSpec("Bash", spaced)).only(Likely)
}

// splitCompound finds a restriction on a pipeline or list that claude never gets to, as each part is approved first.
func (p *Policy) splitCompound(row *ledger.Row) *Defect {
	if !row.Restricts || !isWildcardCompound(row.Entry) {
		return nil
	}
	parts := partsOf(row.Entry)
	for _, part := range parts {
		if !p.isApproved(rewritten(row.Entry, part)) {
			return nil
		}
	}
	defect := dead("A rule across |, && or ; is not consulted when each of the commands is allowed on its own.").
		advise("Write the rule for one of them, such as " + jsontree.Quote(parts[len(parts)-1]) + ".")
	// Such a rule may still match the command with no further words.
	if strings.HasSuffix(row.Spec, ":*") {
		return defect.only(Likely)
	}
	return defect
}

// partsOf returns a rule for each command of a pipeline or list.
func partsOf(e *settings.Entry) []string {
	var parts []string
	for command := range strings.FieldsFuncSeq(e.RawSpec, func(c rune) bool { return strings.ContainsRune("|&;\n", c) }) {
		if strings.TrimSpace(command) != "" {
			parts = append(parts, rule.Format("Bash", strings.TrimSpace(command)))
		}
	}
	return parts
}

// isApproved leaves out an allow rule on the whole of Bash, which claude looks at after the restrictions.
func (p *Policy) isApproved(part *settings.Entry) bool {
	if slices.Contains(claudecode.ReadOnlyCommands, strings.TrimRight(part.Spec, " *")) {
		return true
	}
	namesCommand := func(allow *settings.Entry) bool { return allow.Spec != "" }
	return slices.ContainsFunc(p.grants.Covering(part.Placed), namesCommand)
}
