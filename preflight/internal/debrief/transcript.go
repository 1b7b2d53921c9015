package debrief

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"claude-preflight/preflight/internal/source"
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
	if !source.IsDir(subagentsOf(original)) {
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
			return period{}, fmt.Errorf("%s: %w", path, err)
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
	return eachRecord(path, func(m *probe.Message) error {
		if !during.holds(m.Time()) {
			return nil
		}
		return s.Add(m)
	})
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

// eachRecord visits the records of a transcript that are about its session.
func eachRecord(path string, visit func(*probe.Message) error) error {
	for m, err := range records(path) {
		if err == nil && m.IsOfSession() {
			err = visit(m)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// records reads a file that we found ourselves, and so refuses a pipe or a device, which would never end.
func records(path string) iter.Seq2[*probe.Message, error] {
	return func(yield func(*probe.Message, error) bool) {
		file, _, err := source.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		probe.Messages(file)(yield)
	}
}
