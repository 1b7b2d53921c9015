package debrief

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"claude-preflight/probe"
)

const extension = ".jsonl"

// period is a stretch of time. An end that is zero is open.
type period struct{ from, to time.Time }

func (p period) holds(at time.Time) bool {
	return at.IsZero() || !at.Before(p.from) && (p.to.IsZero() || at.Before(p.to))
}

// completeTranscript adds the session's subagents. They have all the turns of a job that is one forked skill.
func (r Reader) completeTranscript(s Session) error {
	s.Failure = cmp.Or(s.Failure, s.Ending)
	original := s.Transcript
	if _, err := os.Stat(subagentsOf(original)); err != nil {
		original = r.find(s.ID) // This may be a copy.
	}
	if err := addSubagents(s.Session, original, period{from: r.Since}); err != nil {
		return err
	}
	if !s.HasTurns && s.Ending == "" {
		return fmt.Errorf("%s %w", s.File, errBlank)
	}
	return nil
}

// completeOutput adds the session's transcripts, since an output can lack denials and failed guards.
func (r Reader) completeOutput(s *Session) error {
	if !s.HasResult {
		return errNoResult
	}
	s.Transcript = r.find(s.ID)
	if s.Transcript == "" {
		return nil
	}
	job, err := periodOfJob(s.Transcript, s.First, s.Last)
	if err != nil {
		return err
	}
	if err := addTranscript(s.Session, s.Transcript, job); err != nil {
		return err
	}
	return addSubagents(s.Session, s.Transcript, job)
}

// periodOfJob returns the part of a transcript that belongs to an output with these first and last times.
// A resumed session's transcript has other jobs too. An output without times is taken to be of the last.
func periodOfJob(path string, first, last time.Time) (period, error) {
	var job period
	for m, err := range records(path) {
		switch {
		case err != nil:
			return period{}, err
		case !m.StartsJob():
		case first.IsZero(), !m.Time().After(first):
			job.from = m.Time()
		case m.Time().After(last):
			job.to = m.Time()
			return job, nil
		}
	}
	return job, nil
}

func addTranscript(s *probe.Session, path string, during period) error {
	for m, err := range records(path) {
		if err != nil {
			return err
		}
		if !m.IsOfSession() || !during.holds(m.Time()) {
			continue
		}
		if err := s.Add(m); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// subagentsOf returns the folder of the transcripts of a session's subagents.
func subagentsOf(transcript string) string {
	return filepath.Join(strings.TrimSuffix(transcript, extension), "subagents")
}

func addSubagents(s *probe.Session, transcript string, during period) error {
	if transcript == "" {
		return nil
	}
	return filepath.WalkDir(subagentsOf(transcript), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir(), !strings.HasSuffix(path, extension):
			return nil
		}
		return addTranscript(s, path, during)
	})
}

func records(path string) iter.Seq2[*probe.Message, error] {
	return func(yield func(*probe.Message, error) bool) {
		file, err := openRegular(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		for m, err := range probe.Messages(file) {
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(m, err) {
				return
			}
		}
	}
}

// openRegular is for files that we found ourselves, where a pipe or a device would never end.
func openRegular(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; remove it", path)
	}
	return os.Open(path)
}
