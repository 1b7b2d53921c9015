// Package fix rewrites rules in a settings file and changes no other byte.
package fix

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// Edit is the repairs to one file.
type Edit struct {
	file    *settings.File
	entries []*settings.Entry
	repairs map[*settings.Entry]string
}

// Plan returns the repairs that are in this file. Only the repository's own files are repaired.
func Plan(file *settings.File, repairs map[*settings.Entry]string) Edit {
	edit := Edit{file: file, repairs: repairs}
	for _, entry := range file.Entries {
		if repairs[entry] != "" && file.Scope.InRepository() && !filepath.IsAbs(file.Name) {
			edit.entries = append(edit.entries, entry)
		}
	}
	slices.SortFunc(edit.entries, func(a, b *settings.Entry) int { return a.Node.Span.Start - b.Node.Span.Start })
	return edit
}

// Count is the number of rules that change.
func (e Edit) Count() int { return len(e.entries) }

func (e Edit) edits() []udiff.Edit {
	edits := make([]udiff.Edit, len(e.entries))
	for i, entry := range e.entries {
		edits[i] = udiff.Edit{Start: entry.Node.Span.Start, End: entry.Node.Span.End, New: e.repairs[entry]}
	}
	return edits
}

// Diff is a unified diff without context lines, and with credentials starred out.
// It fails if the file cannot be rewritten with only the rules changed.
func (e Edit) Diff() (string, error) {
	if err := e.obstacle(); err != nil {
		return "", e.refusal(err)
	}
	masked := []byte(e.file.Text)
	for _, secret := range e.file.Secrets() {
		for i := secret.Start; i < min(secret.End, len(masked)); i++ {
			if masked[i] != '\n' {
				masked[i] = '*'
			}
		}
	}
	diff, err := udiff.ToUnified("a/"+e.file.Name, "b/"+e.file.Name, string(masked), e.edits(), 0)
	return strings.ReplaceAll(diff, "\r\n", "\n"), err
}

// Apply replaces the file atomically, keeping its encoding, mode and owner.
func (e Edit) Apply() error {
	if err := e.obstacle(); err != nil {
		return e.refusal(err)
	}
	text, err := udiff.Apply(e.file.Text, e.edits())
	if err != nil {
		return e.refusal(err)
	}
	content, err := e.file.Encode(text)
	if err != nil {
		return e.refusal(err)
	}
	if err := source.Replace(e.file.Path, content); err != nil {
		return e.refusal(err)
	}
	return nil
}

func (e Edit) refusal(reason error) error {
	return fmt.Errorf("cannot rewrite %s: %w", e.file.Name, reason)
}

// obstacle returns the reason why a rewrite would do more than change the rules, or nil.
func (e Edit) obstacle() error {
	info, err := os.Stat(e.file.Path)
	if err != nil {
		return err
	}
	same, err := e.file.Encode(e.file.Text)
	switch {
	case e.file.IsLinkedOut():
		return errors.New("it is a link that leads out of the tracked files; correct the file that it leads to")
	case info.Mode()&0o200 == 0:
		return errors.New("it is read-only; make it writable with `chmod u+w`")
	case info.Sys().(*syscall.Stat_t).Nlink > 1:
		return errors.New("it has another hard link, which would keep the old rules; correct it by hand")
	case err != nil || !bytes.Equal(same, e.file.Raw):
		return errors.New("it is not valid UTF-16; save it as UTF-8")
	case slices.ContainsFunc(e.entries, hasLostCharacter):
		return errors.New("a rule in it is not valid UTF-8; save it as UTF-8")
	}
	return nil
}

// hasLostCharacter reports whether parsing put U+FFFD in the place of something in the rule.
func hasLostCharacter(entry *settings.Entry) bool { return strings.Contains(entry.Text, "\ufffd") }
