package preflight

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/debrief"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/task"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// Session is one finished session that debrief read.
type Session struct {
	ID string `json:"id"`
	// File is the output or the transcript that was read.
	File string `json:"file"`
	// Transcript is the session's transcript, if it was found and read too.
	Transcript string    `json:"transcript,omitempty"`
	Ended      time.Time `json:"ended,omitzero"`
}

// Denial is a call that a finished job was refused, with its repeats.
type Denial struct {
	Call string `json:"call"`
	// Cause is one of the causes in [probe.Cause].
	Cause string `json:"cause"`
	Count int    `json:"count"`
	// Suggestion is the narrowest rule that would allow the call, if one safe rule would.
	Suggestion string `json:"suggestion"`
	// Rules is set instead if the call needs several, as a pipeline can.
	Rules []string `json:"rules,omitempty"`
	// Test is the call's line for .claude/preflight.tests, if it can have one.
	Test string `json:"test,omitempty"`
}

var debriefKinds = debrief.Kinds

// debrief reads what finished jobs were refused. Each path is reported as a workspace.
func (r request) debrief(ctx context.Context) ([]workspace, error) {
	switch {
	case r.Since < 0, r.MaxDenials < 0:
		return nil, usageError("--since and --max-denials cannot be negative")
	case r.Session != "" && !debrief.IsSessionID(r.Session):
		return nil, usageError("--session takes a session's id, which is its transcript's name without .jsonl")
	}
	var workspaces []workspace
	for i, path := range r.Dirs {
		isRepeat := slices.Index(r.Dirs, path) < i
		if !isRepeat {
			workspaces = append(workspaces, workspace{Workspace: Workspace{Dir: path}})
		}
	}
	workspaces = each(ctx, workspaces, r.debriefPath)
	workspaces = r.tolerateDenials(workspaces)
	return r.noteUnusedWaivers(workspaces, func() []finding.Kind { return debriefKinds }), nil
}

func (r request) debriefPath(ctx context.Context, given workspace) (workspace, error) {
	sessions, err := interruptibly(ctx, func() ([]debrief.Session, error) { return r.readSessions(given.Dir) })
	if err != nil {
		return given, err
	}
	// The job's directory may be on another machine. The current one is then most likely its checkout.
	j, err := r.jobIn(sessions[0].Dir)
	if err != nil {
		j, err = r.jobIn(".")
	}
	if err != nil {
		return given, err
	}
	w := r.newWorkspace(ctx, j)
	p, err := w.project()
	if err != nil {
		return w, err
	}

	for _, s := range sessions {
		w.Sessions = append(w.Sessions, Session{ID: s.ID, File: s.File, Transcript: s.Transcript, Ended: s.Ended()})
	}
	findings := debrief.Findings(sessions, p)
	for _, d := range debrief.Denials(sessions, p) {
		w.Denials = append(w.Denials, denialOf(d))
		findings = append(findings, d.Finding())
		if !d.Cause.IsPolicy() && !r.waives(d.Finding()) {
			w.deniedCalls = append(w.deniedCalls, d.Repeats...)
		}
	}
	return r.withFindings(w, findings...), nil
}

func denialOf(d debrief.Denial) Denial {
	denial := Denial{Call: d.Call, Cause: string(d.Cause), Count: len(d.Repeats), Test: d.Test}
	if len(d.Rules) == 1 {
		denial.Suggestion = d.Rules[0]
	} else {
		denial.Rules = d.Rules
	}
	return denial
}

// readSessions returns at least one session, or an error.
func (r request) readSessions(path string) ([]debrief.Session, error) {
	isDir := path != "-" && source.IsDir(path)
	dir := "."
	if isDir {
		dir = path
	}
	j, err := r.jobIn(dir)
	if err != nil {
		return nil, err
	}
	reader := debrief.Reader{
		UserDir: j.UserDir, LogDir: claudecode.LogDir(j.Home, j.Getenv("XDG_CACHE_HOME")),
		ProjectName: j.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME"), ID: r.Session,
	}
	if r.Since > 0 {
		reader.Since = time.Now().Add(-r.Since)
	}

	switch {
	case isDir:
		return reader.ReadDir(j.Dir, trustfile.KeyDir(j.Keys[0]))
	case path == "-" && r.Stdin == nil:
		return nil, errors.New("there is no standard input; name a file of the job's output")
	case path == "-":
		return reader.ReadFile(path, r.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a file of the job's output, or the job's directory", err)
	}
	defer file.Close()
	return reader.ReadFile(path, file)
}

// interruptibly gives up when ctx ends, since a read from a pipe cannot be cancelled.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- task.Catch(func() (err error) {
			result, err = read()
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// tolerateDenials turns the denials into notes if there are no more than --max-denials of them in all.
func (r request) tolerateDenials(workspaces []workspace) []workspace {
	// Several inputs can hold one session, and its calls count once.
	denied := map[debrief.CallID]bool{}
	for _, w := range workspaces {
		for _, id := range w.deniedCalls {
			denied[id] = true
		}
	}
	if len(denied) > r.MaxDenials {
		return workspaces
	}
	var tolerated []workspace
	for _, w := range workspaces {
		w.Findings = slices.Clone(w.Findings)
		for i, f := range w.Findings {
			if f.ID == debrief.CallDenied.ID && !f.Waived {
				w.Findings[i].Severity = finding.Note
			}
		}
		tolerated = append(tolerated, r.withFindings(w))
	}
	return tolerated
}

// IsPolicy reports whether a deny rule or a guard stopped the call, as they are meant to.
func (d Denial) IsPolicy() bool { return probe.Cause(d.Cause).IsPolicy() }
