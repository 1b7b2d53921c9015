// Package debrief reads what a finished job left, and says what the job was refused and what would allow it.
package debrief

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"claude-preflight/probe"
)

// Reader finds and reads sessions.
type Reader struct {
	// UserDir is claude's own directory, usually ~/.claude.
	UserDir string
	// LogDir is where claude keeps the logs of MCP servers.
	LogDir string
	// ProjectName is the job's CLAUDE_CODE_PROJECT_DIR_NAME, if it counts.
	ProjectName string
	// ID and Since choose the sessions, if they are set.
	ID    string
	Since time.Time
}

// Session is one session that was read.
type Session struct {
	*probe.Session
	// File is the output or the transcript that it came from.
	File string
	// Transcript is empty if the session's transcript was not found.
	Transcript string
}

// Ended is the time of the session's last message, or else of its file. It is zero if neither is known.
func (s Session) Ended() time.Time {
	info, err := os.Stat(s.File)
	if !s.Last.IsZero() || s.File == "-" || err != nil {
		return s.Last
	}
	return info.ModTime()
}

const maxSessions = 10_000

var (
	errUnknownFormat = errors.New("it holds no message of Claude Code's; run the job with --output-format json or " +
		"stream-json, or name the job's directory to read its transcript")
	errNoResult = errors.New("it has no final result, so the job was killed or is still running; " +
		"name the job's directory to see how far it came")
	errBlank           = errors.New("has no prompt and no answer, so the job did not start; see its log")
	errTooManySessions = errors.New("it has more than 10,000 sessions; split it")
)

// ReadDir reads the transcripts of the sessions that started in dir: the latest, or those that ID and Since choose.
// Checkout is the main checkout of dir's repository, where claude puts the worktrees that a session moves to.
func (r Reader) ReadDir(dir, checkout string) ([]Session, error) {
	paths, err := r.choose(dir, checkout)
	if err != nil {
		return nil, err
	}
	var sessions []Session
	for _, path := range paths {
		s, err := r.readTranscript(path)
		switch {
		case errors.Is(err, errBlank) && !r.Since.IsZero():
			// A file can be touched long after its last turn, and it then has none in the period.
		case err != nil:
			return nil, err
		default:
			r.settleServers(s)
			sessions = append(sessions, s)
		}
	}
	if len(sessions) == 0 {
		return nil, fmt.Errorf("no session ran in %s since %s, so the job did not start; see its log, or widen --since",
			dir, r.Since.Format(time.RFC3339))
	}
	return sessions, nil
}

func (r Reader) readTranscript(path string) (Session, error) {
	s := Session{Session: &probe.Session{}, File: path, Transcript: path}
	err := eachRecord(path, func(m *probe.Message) error { return r.addSince(s.Session, m) })
	if err != nil {
		return s, err
	}
	s.ID = strings.TrimSuffix(filepath.Base(path), extension)
	return s, r.completeTranscript(s)
}

// ReadFile reads a job's output, or a transcript. A log that several jobs were appended to has several sessions.
func (r Reader) ReadFile(name string, file io.Reader) ([]Session, error) {
	sessions, err := r.split(name, file)
	if err != nil {
		return nil, err
	}
	if len(sessions) == 0 {
		return nil, errUnknownFormat
	}
	sessions = slices.DeleteFunc(sessions, func(s Session) bool {
		return r.ID != "" && s.ID != r.ID || !(period{from: r.Since}).holds(s.Ended())
	})
	if len(sessions) == 0 {
		return nil, errors.New("no session in it fits --session and --since")
	}
	for i, s := range sessions {
		if s.Transcript != "" {
			err = r.completeTranscript(s)
		} else {
			err = r.completeOutput(&sessions[i])
		}
		if err != nil {
			return nil, err
		}
		r.settleServers(s)
	}
	return sessions, nil
}

// split gives each message to its session. One without an id belongs to the session before it.
func (r Reader) split(name string, file io.Reader) ([]Session, error) {
	var sessions []Session
	places := map[string]int{}
	current := 0
	for m, err := range probe.Messages(file) {
		if err != nil {
			return nil, err
		}
		if !m.IsOfSession() {
			continue
		}
		// A transcript is one session, though a fork's has the ids of its ancestors too.
		id, transcript := m.SessionID, ""
		if m.RecordSession != "" {
			id, transcript = name, name
		}
		place, isKnown := places[id]
		switch {
		case isKnown && id != "":
			current = place
		case len(sessions) == maxSessions:
			return nil, errTooManySessions
		case len(sessions) == 0, id != "" && sessions[current].ID != "":
			current = len(sessions)
			sessions = append(sessions, Session{Session: &probe.Session{}, File: name, Transcript: transcript})
		}
		places[id] = current
		if err := r.addSince(sessions[current].Session, m); err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

// addSince leaves out a transcript's older records, so that --since can pick the last runs of a resumed session.
func (r Reader) addSince(s *probe.Session, m *probe.Message) error {
	if m.RecordSession != "" && !(period{from: r.Since}).holds(m.Time()) {
		m = &probe.Message{SessionID: m.SessionID, Dir: m.Dir, Timestamp: m.Timestamp}
	}
	return s.Add(m)
}
