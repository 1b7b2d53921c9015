// Package fix rewrites rules in a settings file and changes no other byte.
package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"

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
		if repairs[entry] != "" && file.Scope.InRepository() && file.InCheckout() {
			edit.entries = append(edit.entries, entry)
		}
	}
	slices.SortFunc(edit.entries, func(a, b *settings.Entry) int { return cmp.Compare(a.Node.Span.Start, b.Node.Span.Start) })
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

// Diff is a unified diff without context lines, and with env and header values starred out.
func (e Edit) Diff() (string, error) {
	masked := []byte(e.file.Text)
	for _, secret := range e.file.Secrets {
		for i := secret.Start; i < secret.End; i++ {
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
	if same, err := e.file.Encode(e.file.Text); err != nil || !bytes.Equal(same, e.file.Raw) {
		return fmt.Errorf("%s is not valid UTF-16, so it cannot be rewritten exactly; save it as UTF-8", e.file.Name)
	}
	text, err := udiff.Apply(e.file.Text, e.edits())
	if err != nil {
		return err
	}
	content, err := e.file.Encode(text)
	if err != nil {
		return err
	}
	path := source.Physical(e.file.Path)
	before, err := os.Stat(path)
	if err == nil {
		err = renameio.WriteFile(path, content, before.Mode())
	}
	if err != nil {
		return fmt.Errorf("cannot rewrite %s: %w", e.file.Name, err)
	}
	owner := before.Sys().(*syscall.Stat_t)
	_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // Only root can, and only root needs to.
	return nil
}
