// Package fix rewrites rules in a settings file and changes no other byte.
package fix

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// Rewrite puts the repairs in the place of those entries that are in this file, if it is the repository's own.
// It replaces the file atomically, keeping its encoding, mode and owner, and returns how many rules change, and how.
func Rewrite(file *settings.File, repairs map[*settings.Entry]string, dryRun bool) (count int, diff string, err error) {
	var edits []udiff.Edit
	for _, entry := range file.Entries {
		if repairs[entry] == "" || !file.Scope.InRepository() || filepath.IsAbs(file.Name) {
			continue
		}
		edits = append(edits, udiff.Edit{Start: entry.Node.Span.Start, End: entry.Node.Span.End, New: repairs[entry]})
		// Parsing has put this character in the place of something that the repair would lose.
		if strings.Contains(entry.Text, "\ufffd") {
			return 0, "", cmp.Or(obstacle(file), errors.New("a rule in it is not valid UTF-8; save it as UTF-8"))
		}
	}
	if len(edits) == 0 {
		return 0, "", nil
	}
	if err := obstacle(file); err != nil {
		return 0, "", err
	}
	udiff.SortEdits(edits)
	diff, err = maskedDiff(file, edits)
	if err == nil && !dryRun {
		err = apply(file, edits)
	}
	return len(edits), diff, err
}

// maskedDiff is a unified diff without context lines, and with credentials starred out.
func maskedDiff(file *settings.File, edits []udiff.Edit) (string, error) {
	masked := []byte(file.Text)
	for _, secret := range file.Secrets() {
		for i := secret.Start; i < min(secret.End, len(masked)); i++ {
			if masked[i] != '\n' {
				masked[i] = '*'
			}
		}
	}
	diff, err := udiff.ToUnified("a/"+file.Name, "b/"+file.Name, string(masked), edits, 0)
	return strings.ReplaceAll(diff, "\r\n", "\n"), err
}

func apply(file *settings.File, edits []udiff.Edit) error {
	text, err := udiff.Apply(file.Text, edits)
	if err != nil {
		return err
	}
	content, err := file.Encode(text)
	if err != nil {
		return err
	}
	return source.Replace(file.Path, content)
}

// obstacle returns the reason why a rewrite would do more than change the rules, or nil.
func obstacle(file *settings.File) error {
	info, err := os.Stat(file.Path)
	if err != nil {
		return err
	}
	same, err := file.Encode(file.Text)
	switch {
	case file.IsLinkedOut():
		return errors.New("it is a link that leads out of the tracked files; correct the file that it leads to")
	case info.Mode()&0o200 == 0:
		return errors.New("it is read-only; make it writable with `chmod u+w`")
	case info.Sys().(*syscall.Stat_t).Nlink > 1:
		return errors.New("it has another hard link, which would keep the old rules; correct it by hand")
	case err != nil || !bytes.Equal(same, file.Raw):
		return errors.New("it is not valid UTF-16; save it as UTF-8")
	}
	return nil
}
