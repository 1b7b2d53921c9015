package preflight

import (
	"context"
	"time"

	"claude-preflight/preflight/finding"
)

// Session is one finished session that debrief read.
type Session struct {
	ID string `json:"id"`
	// File is the output or the transcript that was read.
	File  string    `json:"file"`
	Ended time.Time `json:"ended,omitzero"`
}

// Denial is a call that a finished job was refused, with its repeats.
type Denial struct {
	Call  string `json:"call"`
	Cause string `json:"cause"`
	Count int    `json:"count"`
	// Suggestion is the narrowest rule that would allow the call, if there is a safe one.
	Suggestion string `json:"suggestion"`
}

var debriefKinds []finding.Kind

// debrief reads what finished jobs were refused.
func (r request) debrief(context.Context) ([]workspace, error) {
	return nil, usageError("this build has no debrief")
}
