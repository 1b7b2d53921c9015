package probe

import (
	"fmt"
	"strings"
)

// commandLine walks through arguments as claude's own parser does.
type commandLine struct {
	rest []string
	// name is the current word. If its value came in the same word, that is attached.
	name       string
	attached   string
	isAttached bool
	err        error
}

// nextFlag moves to the next word, and reports false at the end of the flags.
func (l *commandLine) nextFlag() bool {
	if len(l.rest) == 0 || l.rest[0] == "--" {
		return false
	}
	word := l.take()
	isShortGroup := len(word) > 2 && word[0] == '-' && word[1] != '-'
	switch {
	case !isShortGroup:
		l.name, l.attached, l.isAttached = strings.Cut(word, "=")
	case word[1] == 'c' || word[1] == 'p': // These take no value, so -cp is -c -p.
		letters := len(word[1:]) - len(strings.TrimLeft(word[1:], "cp"))
		l.name, l.isAttached = "-c", false
		if strings.Contains(word[:1+letters], "p") {
			l.name = "-p"
		}
		if others := word[1+letters:]; others != "" {
			l.rest = append([]string{"-" + others}, l.rest...)
		}
	default:
		l.name, l.attached, l.isAttached = word[:2], word[2:], true
	}
	return true
}

func (l *commandLine) take() string {
	word := l.rest[0]
	l.rest = l.rest[1:]
	return word
}

func (l *commandLine) hasPlainWord() bool {
	return len(l.rest) > 0 && !strings.HasPrefix(l.rest[0], "-")
}

// value returns the flag's value, whatever it looks like.
func (l *commandLine) value() string {
	if l.isAttached {
		return l.attached
	}
	if len(l.rest) == 0 {
		l.err = fmt.Errorf("claude's %s has no value; give one, as in --claude-arg=%[1]s=VALUE", l.name)
		return ""
	}
	return l.take()
}

func (l *commandLine) optionalValue() string {
	if l.isAttached || l.hasPlainWord() {
		return l.value()
	}
	return ""
}

// values returns every word up to the next flag, unless the flag is written with "=".
func (l *commandLine) values() []string {
	values := []string{l.value()}
	for !l.isAttached && l.hasPlainWord() {
		values = append(values, l.take())
	}
	return values
}
