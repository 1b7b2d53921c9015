package preflight

import (
	"errors"

	"claude-preflight/trustfile"
)

// ExitCode is the outcome of a run.
type ExitCode int

// The outcomes.
const (
	ExitOK         ExitCode = 0
	ExitFindings   ExitCode = 1  // an error finding, or with Strict a warning; also an unusable lock
	ExitConfig     ExitCode = 2  // the config is corrupt, unreadable or unwritable, and is untouched
	ExitUnverified ExitCode = 3  // claude is missing, crashed, timed out or was not understood
	ExitRefused    ExitCode = 4  // a fork's checkout, too broad a key, another user's home
	ExitUsage      ExitCode = 80 // the options are wrong
)

// Error is every error that [Run] returns.
type Error struct {
	Code ExitCode
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// ErrFindings is the cause of a failure that the report's findings explain.
var ErrFindings = errors.New("the configuration has findings")

func failWith(code ExitCode, err error) error {
	if err == nil {
		return nil
	}
	return &Error{code, err}
}

// gravest returns the error whose code comes first, or nil.
func gravest(errs ...error) error {
	order := []ExitCode{ExitUsage, ExitConfig, ExitRefused, ExitFindings, ExitUnverified}
	for _, code := range order {
		for _, err := range errs {
			if err != nil && withCode(err).Code == code {
				return withCode(err)
			}
		}
	}
	return nil
}

// withCode takes an error that has no code to mean that we could not verify.
func withCode(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	if _, ok := errors.AsType[*trustfile.Error](err); ok {
		return &Error{ExitConfig, err}
	}
	return &Error{ExitUnverified, err}
}

// Failure is the report of a run that ended in err before it looked at any workspace.
func Failure(command Command, code ExitCode, err error) Report {
	return Report{Version: reportVersion, Command: command, ExitCode: code, Error: err.Error()}
}
