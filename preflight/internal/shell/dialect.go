package shell

import (
	"path/filepath"
	"strings"

	"claude-preflight/preflight/internal/source"

	"mvdan.cc/sh/v3/syntax"
)

// IsUnfinished reports whether a one-line command lacks a closing quote or word, so that no shell runs any of it.
func IsUnfinished(line string) bool {
	// A shell forgives a here-document that has no end.
	if len(line) > maxLength || strings.Contains(line, "\n") || strings.Contains(line, "<<") {
		return false
	}
	// Shells disagree on an apostrophe inside ${…}.
	for _, rest := range strings.Split(line, "${")[1:] {
		inside, _, _ := strings.Cut(rest, "}")
		if strings.Contains(inside, "'") {
			return false
		}
	}
	_, inBash := syntax.NewParser().Parse(strings.NewReader(line), "")
	_, inPOSIX := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(line), "")
	return syntax.IsIncomplete(inBash) && inPOSIX != nil
}

// Bashism returns the first construct in line that a POSIX shell lacks, or "".
func Bashism(line string) string {
	file := Parse(line)
	if file == nil {
		return ""
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.TestClause:
			return "[["
		case *syntax.ProcSubst:
			return node.Op.String()
		case *syntax.Redirect:
			if node.Op == syntax.WordHdoc {
				return "<<<"
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Args[0].Lit() == "source" {
				return "source"
			}
		}
	}
	return ""
}

// IsDash reports whether this machine's sh is dash, which has none of bash's extensions.
func IsDash() bool { return filepath.Base(source.Physical("/bin/sh")) == "dash" }
