package trustfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"unicode/utf8"
)

// Error means that the config is corrupt, unreadable or unwritable. It never quotes the file.
type Error struct {
	Path         string
	Line, Column int // zero unless the content is at fault
	Problem      string
	Cure         string
}

func (e *Error) Error() string {
	place := e.Path
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d:%d", e.Path, e.Line, e.Column)
	}
	return fmt.Sprintf("%s: %s. %s", place, e.Problem, e.Cure)
}

func (c Config) fault(problem, cure string) *Error {
	return &Error{Path: c.Path, Problem: problem, Cure: cure}
}

func (c Config) corrupt(data []byte, offset int, problem string) *Error {
	before := bytes.TrimPrefix(data[:offset], byteOrderMark)
	err := c.fault(problem, "It was left untouched: repair it, or restore a copy from "+c.UserDir+"/backups.")
	err.Line = bytes.Count(before, []byte("\n")) + 1
	err.Column = utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return err
}

func (c Config) unwritable(err error) *Error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return c.fault("the disk is full, so the config was left as it was", "Free some space and run again.")
	}
	problem := "cannot write the config"
	if isReadOnly(err) {
		problem = "the config is read-only"
	}
	return c.fault(fmt.Sprintf("%s (%v)", problem, err), "Make it writable, or set CLAUDE_CONFIG_DIR to a writable directory.")
}

func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
