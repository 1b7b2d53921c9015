package probe

import (
	"strings"
	"unicode"
)

// Distrust is what an Ignoring line says about missing trust. A repository can forge such a line,
// so show these values, and never act on them.
type Distrust struct {
	What   string // such as "2 permissions.allow entries from .claude/settings.json"
	Key    string
	Config string
}

// ParseDistrust reads an Ignoring line. It reports false if the line is about something else.
func ParseDistrust(line string) (Distrust, bool) {
	what, advice, ok := strings.Cut(strings.TrimPrefix(line, "Ignoring "), ": this workspace has not been trusted")
	if !ok {
		return Distrust{}, false
	}
	distrust := Distrust{What: what}
	_, advice, _ = strings.Cut(advice, `projects["`)
	if key, config, ok := strings.Cut(advice, `"].hasTrustDialogAccepted: true in `); ok {
		distrust.Key = unquote(`"` + key + `"`)
		distrust.Config = strings.TrimSuffix(config, ".")
	}
	return distrust, true
}

// Names reports whether the line is about this key or file.
func (d Distrust) Names(keyOrFile string) bool { return strings.Contains(d.What, keyOrFile) }

// Drops reports whether the line is about this key under "permissions" in the file of this source.
func (d Distrust) Drops(source Source, key string) bool {
	if !d.Names("permissions." + key) {
		return false
	}
	return source == Project && d.Names("settings.json") || source == Local && d.Names("settings.local.json")
}

// Entry is a rule or a directory as claude's messages quote it.
type Entry struct {
	List string // allow, ask, deny or directory
	Text string
}

// NewEntry returns the entry with its control characters as spaces, which is how some releases print them.
func NewEntry(list, text string) Entry { return Entry{list, flatten(text)} }

func flatten(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}

// Remark is what a line of [Result] says about one entry.
type Remark struct {
	Entry
	// Says is the rest of the line, such as "matches no known tool".
	Says string
	// UnknownTool is true if claude has no tool of the rule's name.
	UnknownTool bool
}

const (
	unknownTool  = "matches no known tool"
	maxCutsTried = 64
)

// ParseRemark finds the entry that a warning or an Ignoring line is about. Claude does not escape what it quotes,
// so isDeclared has to tell where the entry ends.
func ParseRemark(line string, isDeclared func(Entry) bool) (Remark, bool) {
	list, text := cutLeadIn(flatten(line))
	for end, tried := 0, 0; end < len(text) && tried < maxCutsTried; end++ {
		if text[end] != ' ' {
			continue
		}
		tried++
		entry := Entry{list, strings.TrimSuffix(strings.TrimSuffix(text[:end], `":`), `"`)}
		if isDeclared(entry) {
			says := text[end+1:]
			return Remark{Entry: entry, Says: says, UnknownTool: strings.HasPrefix(says, unknownTool)}, true
		}
	}
	return Remark{}, false
}

// cutLeadIn returns the list that a line is about, and the line from the entry on.
func cutLeadIn(line string) (list, text string) {
	if text, ok := strings.CutPrefix(line, `Ignoring --allowedTools rule "`); ok {
		return "allow", text
	}
	rest, isAboutRule := strings.CutPrefix(line, ruleWarning)
	if !isAboutRule {
		return "directory", line
	}
	// `deny rule "X" …`, or `deny rule (FILE): X …`
	list, text, _ = strings.Cut(rest, " rule ")
	if strings.HasPrefix(text, "(") {
		_, text, _ = strings.Cut(text, "): ")
		return list, text
	}
	return list, strings.TrimPrefix(text, `"`)
}
