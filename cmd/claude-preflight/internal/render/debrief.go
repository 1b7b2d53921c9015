package render

import (
	"cmp"
	"time"

	"claude-preflight/preflight"
)

// sessions says what debrief read, so that an old session is not taken for the job's.
func (p printer) sessions(w *preflight.Workspace) {
	for _, s := range w.Sessions {
		p.line(plain, sessionLine(s))
	}
}

func sessionLine(s preflight.Session) string {
	line := "read session " + cmp.Or(s.ID, "without an id")
	if !s.Ended.IsZero() {
		line += ", which ended " + age(time.Since(s.Ended)) + " ago,"
	}
	switch s.Transcript {
	case s.File:
		return line + " from its transcript"
	case "":
		return line + " from " + inputName(s) + "; its transcript was not found"
	}
	return line + " from " + inputName(s) + " and its transcript"
}

func inputName(s preflight.Session) string {
	if s.File == "-" {
		return "standard input"
	}
	return s.File
}

func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "less than a minute"
	case d < 2*time.Hour:
		return plural(int(d/time.Minute), "minute")
	case d < 2*day:
		return plural(int(d/time.Hour), "hour")
	}
	return plural(int(d/day), "day")
}
