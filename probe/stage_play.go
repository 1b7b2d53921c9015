package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"

	"claude-preflight/probe/loopback"
)

// script holds each of claude's requests until the next calls are handed over. A subagent is only told "ok".
func (s *stage) script(ctx context.Context) loopback.Script {
	var last string
	return func(request loopback.Request) []loopback.Call {
		answersLast := func(result loopback.Result) bool { return result.ID == last }
		awaitsResult := last != "" && !s.wasDeferred.Swap(false)
		if awaitsResult && !slices.ContainsFunc(request.Results, answersLast) {
			return nil
		}
		select {
		case calls := <-s.turns:
			last = calls[len(calls)-1].ID
			return calls
		case <-ctx.Done():
			return nil
		}
	}
}

// The callbacks fire even when hooks are disabled.
const initialize = `{"type":"control_request","request_id":"start","request":{"subtype":"initialize","hooks":{` +
	`"PreToolUse":[{"matcher":"Bash|Write|Read","hookCallbackIds":["before"]}],` +
	`"PostToolUse":[{"hookCallbackIds":["after"]}],"PostToolUseFailure":[{"hookCallbackIds":["after"]}]}}}`

const prompt = `{"type":"user","message":{"role":"user","content":"go"}}`

const approval = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`

const deferred = "A PreToolUse hook deferred this call, so Claude Code did not run it then."

// send ignores a failure, since the end of claude's output shows it too.
func (s *stage) send(message string) { _, _ = io.WriteString(s.input, message+"\n") }

// turn is the calls of one message of the model's, and what has become of them so far.
type turn struct {
	rulings map[string]*Ruling
	// open counts the calls that have no result yet, and hooks have run since the last result.
	open  int
	hooks []HookRun
	// These are about the hooks that can block or approve a call.
	hookFailed, hookTimedOut bool
}

// play has the model make the calls in one message, and returns what became of each. Our own calls are approved.
func (s *stage) play(calls []loopback.Call, approve bool) ([]Ruling, error) {
	calls = slices.Clone(calls)
	rulings := make([]Ruling, len(calls))
	t := turn{rulings: map[string]*Ruling{}, open: len(calls)}
	for i := range calls {
		calls[i].ID = "toolu_" + rand.Text()
		t.rulings[calls[i].ID] = &rulings[i]
	}
	s.turns <- calls

	isResumed := false
	for t.open > 0 {
		message, err := s.next()
		if err != nil {
			return nil, err
		}
		switch {
		case message.Subtype == "init":
			s.mode = message.Mode
		case message.Type == "control_request":
			s.answer(message, t.rulings[message.Request.ToolUseID], approve)
		case message.TerminalReason == "tool_deferred" && len(calls) == 1:
			// A hook has ended the turn before the call, which gets no result. Claude defers only a lone call.
			s.wasDeferred.Store(true)
			s.send(prompt)
			return []Ruling{{Signals: Signals{ID: calls[0].ID, byHook: true}, Hooks: t.hooks, text: deferred}}, nil
		case message.Type == "result" && isResumed:
			return nil, fmt.Errorf("claude stops before it makes a call (%s); a hook may block the prompt, "+
				"or managed settings may send claude to another model", oneLine(cmp.Or(message.Result, message.Subtype)))
		case message.Type == "result":
			// A hook can end claude's turn after a call.
			s.send(prompt)
			isResumed = true
		}
		t.record(&message)
	}
	// Claude reports a killed hook like one that failed, and the watch does not know a hook's event.
	need := s.hookNeed.Swap(nil)
	if need != nil && t.hookFailed {
		rulings[0].HookWasKilled, rulings[0].HookNeed = true, oneLine(*need)
	}
	rulings[0].HookTimedOut = t.hookTimedOut
	s.hasSandbox = s.hasSandbox || slices.ContainsFunc(rulings, Ruling.sandboxFailed)
	return rulings, nil
}

// record adds what a message says about the turn's calls.
func (t *turn) record(message *Message) {
	decides := message.HookEvent == guardEvent || message.HookEvent == "PermissionRequest"
	if message.Subtype == "hook_response" && decides {
		run := HookRun{message.ExitCode, oneLine(message.Stderr)}
		t.hookFailed = t.hookFailed || run.FailsOpen()
		t.hookTimedOut = t.hookTimedOut || message.Outcome == "cancelled"
		if message.HookEvent == guardEvent {
			t.hooks = append(t.hooks, run)
		}
	}
	for _, signals := range message.Signals() {
		ruling := t.rulings[signals.ID]
		if ruling == nil {
			continue
		}
		if signals.IsAnswered && !ruling.IsAnswered {
			ruling.Hooks, t.hooks = t.hooks, nil
			ruling.text = message.errorText(signals.ID)
			t.open--
		}
		ruling.Signals = ruling.With(signals)
	}
}

func (s *stage) playOne(call loopback.Call, approve bool) (Ruling, error) {
	rulings, err := s.play([]loopback.Call{call}, approve)
	if err != nil {
		return Ruling{}, err
	}
	return rulings[0], nil
}

func (s *stage) next() (Message, error) {
	if !s.output.Scan() {
		return Message{}, errStageEnded
	}
	message, err := ParseMessage(s.output.Bytes())
	if err != nil {
		// The line is not quoted: it can hold a file's content.
		return Message{}, errStageNotUnderstood
	}
	return message, nil
}

// answer replies to a callback. The ruling is nil if the call is not one of this turn's.
func (s *stage) answer(request Message, ruling *Ruling, approve bool) {
	reply := "{}"
	switch {
	case ruling == nil:
	case request.Request.CallbackID == "after":
		ruling.WasDispatched = true
	case approve:
		reply = approval
	}
	s.send(fmt.Sprintf(`{"type":"control_response","response":{"subtype":"success","request_id":%q,"response":%s}}`,
		request.RequestID, reply))
}

func (m *Message) errorText(id string) string {
	for _, block := range m.Body.Blocks {
		if block.ToolUseID == id && block.IsError {
			return string(block.Text)
		}
	}
	return ""
}
