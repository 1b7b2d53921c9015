package probe

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Session gathers what went wrong in one session, from its output and its transcripts in any order.
// It keeps no prompt and no result.
type Session struct {
	ID string
	// Dir is the directory that claude started in. It is empty if no message says.
	Dir string
	// First and Last are the times of its messages. They are zero if none has one.
	First, Last time.Time
	// HasTurns is true if any of the conversation was seen, and not only a result.
	HasTurns bool
	// HasResult is true if the output ends with a result.
	HasResult bool
	// LacksResults is true if the first result that was seen is not the job's first.
	LacksResults bool
	// Failure is claude's name for the error or the limit that a result reports, such as "error_max_turns".
	Failure string
	// Ending stands in for Failure where there is only a transcript, which has no result.
	Ending string

	FailedGuards  []FailedGuard
	FailedServers []Server
	// PendingServers were still starting when the session began. [ServerStatus] tells what became of them.
	PendingServers []Server
	PluginErrors   []PluginError

	failedAtStart []Server
	calls         calls
}

const (
	// EndingUnfinished is the [Session.Ending] of a transcript that stops in the middle of a turn.
	EndingUnfinished = "unfinished"
	// FailureNoTurn is the [Session.Failure] of a job that reports success, though it never asked the model.
	FailureNoTurn = "no_turn"
	// FailureMaxTurns is that of a job that reached --max-turns.
	FailureMaxTurns = "error_max_turns"
	// FailureMaxBudget is that of a job that reached --max-budget-usd.
	FailureMaxBudget = "error_max_budget_usd"
)

// FailedGuard is a PreToolUse hook that gave no verdict, so that a call went on unchecked.
type FailedGuard struct {
	// Name is the event and the tool, as in "PreToolUse:Bash".
	Name string
	// Command is known only from a transcript. It can hold credentials.
	Command string
	// ExitCode is 0 if it is not known.
	ExitCode int
	TimedOut bool
}

const (
	guardEvent = "PreToolUse"
	// One failure is enough to fail the job, so more than this many are not kept.
	maxFailedGuards = 100
)

// Add takes in one message. It fails only if the session has too many refused calls to keep.
func (s *Session) Add(m *Message) error {
	s.ID, _ = cutShort(cmp.Or(s.ID, m.SessionID), maxName)
	s.Dir = cmp.Or(s.Dir, m.Dir)
	if at := m.Time(); !at.IsZero() {
		s.First = cmp.Or(s.First, at)
		if at.After(s.Last) {
			s.Last = at
		}
	}
	if guard, failed := s.failedGuard(m); failed {
		s.addGuard(guard)
	}
	switch {
	case m.IsSidechain, m.Parent != "":
	case m.RecordSession != "":
		s.followTranscript(m)
	default:
		s.followOutput(m)
	}
	s.HasTurns = s.HasTurns || m.Type == "assistant"
	return s.calls.add(m)
}

// Time is when the message was written. It is zero if the message does not say.
func (m *Message) Time() time.Time {
	if m.Timestamp == "" {
		return time.Time{}
	}
	at, _ := time.Parse(time.RFC3339, m.Timestamp)
	return at
}

// IsOfSession is false for claude's bookkeeping, and for the JSON of other programs.
func (m *Message) IsOfSession() bool {
	switch m.Type {
	case "user", "assistant", "attachment":
		return true
	case "result":
		return m.Subtype != ""
	case "system":
		return m.Subtype == "init" || m.Subtype == "permission_denied" || m.HookEvent == guardEvent || m.NoVerdict != nil
	}
	return false
}

// StartsJob reports whether this record of a transcript is a prompt from outside. A resumed session has several.
func (m *Message) StartsJob() bool {
	return m.Type == "user" && m.PromptSource != "" && m.Origin == nil && !m.IsSidechain
}

func (s *Session) followOutput(m *Message) {
	switch {
	case m.Type == "system" && m.Subtype == "init":
		s.HasResult = false
		s.PluginErrors = m.PluginErrors
		s.failedAtStart = withStatus(m.Servers, "failed", "needs-auth")
		s.FailedServers = s.failedAtStart
		s.PendingServers = withStatus(m.Servers, "pending")
	case m.Type == "assistant":
		s.HasResult = false
	case m.Type == "result":
		s.LacksResults = s.LacksResults || m.Origin != nil && !s.HasTurns
		s.HasResult = true
		if s.Failure == "" || s.Failure == FailureNoTurn {
			s.Failure = m.failure()
		}
	}
}

// withStatus leaves out an account's connectors unless they failed. They wait in every session, used or not.
func withStatus(servers []Server, statuses ...string) []Server {
	return slices.DeleteFunc(slices.Clone(servers), func(s Server) bool {
		return !slices.Contains(statuses, s.Status) || s.Status != "failed" && strings.HasPrefix(s.Name, "claude.ai ")
	})
}

func (m *Message) failure() string {
	switch {
	case m.Subtype != "success":
		return m.Subtype
	case !m.IsError && m.Models != nil && len(m.Models) == 0:
		return FailureNoTurn
	case !m.IsError:
		return ""
	case m.TerminalReason == "completed":
		return "error"
	}
	return cmp.Or(m.TerminalReason, "error")
}

func (s *Session) followTranscript(m *Message) {
	isCall := func(block Block) bool { return block.Type == "tool_use" && block.Name != "StructuredOutput" }
	switch {
	case m.IsAPIError:
		s.Ending = "api_error"
	case m.StartsJob(), slices.ContainsFunc(m.Body.Blocks, isCall):
		s.Ending = EndingUnfinished
	case m.Type == "assistant", m.Attachment.Type == "hook_stopped_continuation":
		s.Ending = ""
	case m.Attachment.Type == "max_turns_reached":
		s.Ending = FailureMaxTurns
	case m.Attachment.FailedServers != nil:
		s.FailedServers = slices.Concat(s.failedAtStart, m.Attachment.FailedServers)
	}
	if s.PendingServers == nil {
		for _, name := range m.Attachment.PendingServers {
			s.PendingServers = append(s.PendingServers, Server{Name: name, Status: "pending"})
		}
		s.PendingServers = withStatus(s.PendingServers, "pending")
	}
}

func (s *Session) failedGuard(m *Message) (FailedGuard, bool) {
	switch a := &m.Attachment; {
	case a.HookEvent == guardEvent:
		failed := a.Type == "hook_non_blocking_error" || a.Type == "hook_error_during_execution" || a.TimedOut
		return FailedGuard{a.HookName, a.Command, a.ExitCode, a.TimedOut}, failed
	case m.NoVerdict != nil && m.NoVerdict.HookEvent == guardEvent:
		name := guardEvent + ":" + s.calls.tool(m.NoVerdict.ToolUseID)
		return FailedGuard{Name: name, TimedOut: m.NoVerdict.TimedOut}, true
	case m.Subtype != "hook_response", m.HookEvent != guardEvent:
		return FailedGuard{}, false
	case m.Outcome == "cancelled":
		return FailedGuard{Name: m.HookName, TimedOut: true}, true
	}
	// Exit code 2 is how a guard blocks.
	return FailedGuard{Name: m.HookName, ExitCode: m.ExitCode}, m.Outcome == "error" && m.ExitCode != 2
}

// addGuard keeps each guard once. The output and the transcript tell of the same ones, and the transcript says more.
func (s *Session) addGuard(guard FailedGuard) {
	i := slices.IndexFunc(s.FailedGuards, func(known FailedGuard) bool {
		return known.Name == guard.Name && (known.Command == guard.Command || known.Command == "" || guard.Command == "")
	})
	switch {
	case i < 0 && len(s.FailedGuards) < maxFailedGuards:
		s.FailedGuards = append(s.FailedGuards, guard)
	case i >= 0 && s.FailedGuards[i].Command == "":
		s.FailedGuards[i] = guard
	}
}
