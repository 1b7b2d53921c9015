// Package secret is the one place that hides credentials. It goes by their form and by the names beside them,
// and would rather hide too much than too little.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/lazy"
)

// Mask stands in for what was hidden.
const Mask = "…"

// All that lies past this many bytes of a text is hidden unread.
const maxSearched = 16 << 10

// Span is a range of bytes in a text.
type Span = struct{ Start, End int }

const (
	nameParts = `token|secret|passw(?:or)?d|passphrase|credential|cookie|session|signature|bearer|authorization|apikey`
	nameWords = `key|pat|pass|pwd|auth|dsn`
	// name matches a name that speaks of a credential, such as GH_TOKEN, api-key or accessKey.
	name = `(?:[\w.-]*(?i:` + nameParts + `)[\w.-]*|(?:[\w.-]*[_.-])?(?i:` + nameWords + `)|\w*[a-z](?:Key|Auth))`
	// quoted and bracketed take the rest of the text if they are never closed, or hold more of their kind.
	quoted    = `"(?:[^"\\]|\\.)*"?|'[^']*'?`
	bracketed = `\((?:[^()"']*\)|(?s:.*))|\$\{(?:[^{}"']*\}|(?s:.*))`
	// value matches one shell word.
	value    = "((?:`[^`]*`?|" + wordPart + ")(?:" + wordPart + ")*)"
	wordPart = quoted + `|` + bracketed + `|\\.|[^\s"';&|)]`
	// headerValue runs to the closing quote, or to the end of the line.
	headerValue = `([^"'\n]+)`
	header      = `(?:-H|--headers?)`
)

var (
	credentialName = lazy.Regexp(`^` + name + `$`)
	headerFlag     = lazy.Regexp(`^` + header + `$`)
	url            = lazy.Regexp(`://[^\s"'<>]+`)
	longWord       = lazy.Regexp(`[\w+-]{20,}`)
	// reference matches what only points to a value: a variable, a path in the project, a wildcard.
	reference = lazy.Regexp(
		`^["']?(?:(?i:bearer|basic|token) )?(?:(?:\$\w+|\$\{\w+\}|\.)"?(?:/[\w./-]*)?|\*|…)["']?$`)

	// In each of these the first group is the credential. All but knownToken need a blank, an = or a colon.
	forms = []func() *regexp.Regexp{
		lazy.Regexp(`(?:^|[^\w-])[A-Z_][A-Z0-9_]*=` + value),
		lazy.Regexp(`(?:^|[;&|] *)\w+=` + value + `[\s;&]`),
		lazy.Regexp(`\bexport +\w+=` + value),
		lazy.Regexp(`(?:^|[^\w.-])` + name + `=` + value),
		lazy.Regexp(`\bset +(?:\S*[/:])?` + name + ` +` + value),
		lazy.Regexp(`\bsecret +set\s(?:[^;&|]*\s)?(?:-b|--body)[ =]*` + value),
		lazy.Regexp(`\b(?:echo|printf) +([^;&|]*[^\s;&|]) *\|[^;&|]*--(?:password-stdin|with-token)`),
		lazy.Regexp(`(?:^|\s)--?` + name + `[ \t]+` + value),
		lazy.Regexp(`(?:^|[^\w.-])` + name + `\\?["']\s*[:=]\s*\\?["']?` + headerValue),
		lazy.Regexp(`(?:^|[^\w.-])` + name + `: +` + headerValue),
		lazy.Regexp(`(?:^|\s)` + header + `[ =]*["'][\w-]+: *` + headerValue),
		lazy.Regexp(`(?:^|\s)` + header + `[ =]*[\w-]+: *` + value),
		lazy.Regexp(`(?i)\b(?:bearer|basic) +([\w.~+/=-]{6,})`),
		lazy.Regexp(`(?:^|\s)(?:-u|--user)[ =]*["']?[^\s:"']+:([^\s"']+)`),
		lazy.Regexp(`\b(?:mysql|mariadb|sshpass|login)\w*\s(?:[^;&|]*\s)?-p ?` + value),
	}
	knownToken = lazy.Regexp(`\b((?:sk-|[sr]k_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AKIA|AIza|eyJ)[\w.-]{8,})`)
)

// IsName reports whether a key, a variable or a flag is named like one that holds a credential.
func IsName(text string) bool { return credentialName().MatchString(text) }

// Holds reports whether every value under this key of a settings file, a server or frontmatter is secret.
func Holds(key string) bool {
	return strings.EqualFold(key, "env") || strings.EqualFold(key, "headers")
}

// Hide masks the credentials in a command line, a URL or any other text: the values of assignments and headers,
// what follows a flag such as --token, the user, query and fragment of a URL, and words that look like tokens.
func Hide(text string) string {
	var hidden strings.Builder
	end := 0
	for _, span := range find(text) {
		hidden.WriteString(text[end:span.Start] + Mask)
		end = span.End
	}
	return hidden.String() + text[end:]
}

// HideArgument is like [Hide] for one of a program's arguments, given the one before it.
func HideArgument(previous, argument string) string {
	field, _, hasColon := strings.Cut(argument, ":")
	isFlagged := strings.HasPrefix(previous, "-") && IsName(previous) && !strings.HasPrefix(argument, "--")
	switch {
	case reference().MatchString(argument):
		return argument
	case hasColon && (headerFlag().MatchString(previous) || previous == "-u" || previous == "--user"):
		return Hide(field) + ":" + Mask
	case isFlagged, headerFlag().MatchString(previous):
		return Mask
	}
	// No shell splits an argument, so a credential may go on past a space.
	spans := find(argument)
	if len(spans) > 0 && strings.HasSuffix(argument[:spans[0].Start], "=") {
		return argument[:spans[0].Start] + Mask
	}
	return Hide(argument)
}

// find returns the places that [Hide] masks. They are in order and do not overlap.
func find(text string) []Span {
	var spans []Span
	if len(text) > maxSearched {
		spans = append(spans, Span{maxSearched, len(text)})
		text = text[:maxSearched]
	}
	// Compiling the forms takes a millisecond, which a single plain word need not cost.
	patterns := []func() *regexp.Regexp{knownToken}
	if strings.ContainsAny(text, "=: \t\n\f\r") {
		patterns = append(patterns, forms...)
	}
	for _, form := range patterns {
		for _, match := range form().FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, Span{match[2], match[3]})
		}
	}
	for _, match := range url().FindAllStringIndex(text, -1) {
		spans = append(spans, inURL(text, match[0]+len("://"), match[1])...)
	}
	for _, match := range longWord().FindAllStringIndex(text, -1) {
		if looksRandom(text[match[0]:match[1]]) {
			spans = append(spans, Span{match[0], match[1]})
		}
	}
	return Merge(slices.DeleteFunc(spans, func(span Span) bool {
		return span.Start == span.End || span.End <= len(text) && reference().MatchString(text[span.Start:span.End])
	}))
}

// Merge sorts the spans and joins those that touch.
func Merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, span := range spans {
		last := len(merged) - 1
		if last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// inURL finds the user and password, and all that follows the path. A password may hold a slash.
func inURL(text string, start, end int) []Span {
	var spans []Span
	rest := text[start:end]
	query := strings.IndexAny(rest, "?#")
	if query >= 0 {
		spans = append(spans, Span{start + query + 1, end})
	}
	host, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndex(rest, "@")
	if at >= 0 && strings.ContainsAny(host, ":@") {
		spans = append(spans, Span{start, start + at})
	}
	return spans
}

// looksRandom tells a token from a long name by how often it changes between digits, capitals and small letters.
func looksRandom(word string) bool {
	changes, previous := 0, 0
	for _, char := range word {
		class := slices.IndexFunc([]string{"az", "AZ", "09"}, func(ends string) bool {
			return rune(ends[0]) <= char && char <= rune(ends[1])
		})
		if class >= 0 && class != previous {
			changes++
			previous = class
		}
	}
	return changes >= 6 && strings.ContainsAny(word, "0123456789") || changes*2 >= len(word)
}
