package trustfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"unicode/utf8"
)

// Error means that the file is corrupt, unreadable or unwritable. It never quotes the file.
type Error struct {
	// Path is the file.
	Path string
	// Line and Column count from 1. They are zero unless the content is at fault.
	Line, Column int
	// Problem says what is wrong, and Cure what to do about it.
	Problem string
	Cure    string
	// Err is the system's error behind the problem, if there is one.
	Err error
}

func (e *Error) Error() string {
	switch {
	case e.Path == "":
		return fmt.Sprintf("%s. %s", e.Problem, e.Cure)
	case e.Line == 0:
		return fmt.Sprintf("%s: %s. %s", e.Path, e.Problem, e.Cure)
	default:
		return fmt.Sprintf("%s:%d:%d: %s. %s", e.Path, e.Line, e.Column, e.Problem, e.Cure)
	}
}

// Unwrap lets [errors.Is] find causes such as [fs.ErrPermission].
func (e *Error) Unwrap() error { return e.Err }

// noun is what messages call the file.
func (c Config) noun() string {
	if c.isSettings {
		return "the settings file"
	}
	return "the config"
}

func (c Config) fault(cause error, problem, cure string) *Error {
	return &Error{Path: c.Path, Problem: problem, Cure: cure, Err: cause}
}

func (c Config) corrupt(data []byte, flaw *flaw) *Error {
	cure := "It was left untouched: repair it, or restore a copy from " + c.UserDir + "/backups."
	if c.isSettings {
		cure = "It was left untouched: repair it, and save it as UTF-8."
	}
	err := c.fault(nil, c.noun()+" "+flaw.problem, cure)
	before := bytes.TrimPrefix(data[:flaw.offset], byteOrderMark)
	err.Line = bytes.Count(before, []byte("\n")) + 1
	err.Column = utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return err
}

func (c Config) unreadable(err error) *Error {
	return c.fault(err, fmt.Sprintf("cannot read %s (%v)", c.noun(), errors.Unwrap(err)),
		"Run as its owner, or set CLAUDE_CONFIG_DIR to a directory of your own.")
}

func (c Config) unwritable(err error) *Error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return c.fault(err, "the disk is full, so "+c.noun()+" was left as it was", "Free some space and run again.")
	}
	problem := "cannot write " + c.noun()
	if isReadOnly(err) {
		problem = c.noun() + " is read-only"
	}
	return c.fault(err, fmt.Sprintf("%s (%v)", problem, err),
		"Make it writable, or set CLAUDE_CONFIG_DIR to a writable directory.")
}

func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
