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

// play has the model make the calls in one message, and returns what became of each. Our own calls are approved.
func (s *stage) play(calls []loopback.Call, approve bool) ([]Ruling, error) {
	calls = slices.Clone(calls)
	rulings := make([]Ruling, len(calls))
	byID := map[string]*Ruling{}
	for i := range calls {
		calls[i].ID = "toolu_" + rand.Text()
		byID[calls[i].ID] = &rulings[i]
	}
	s.turns <- calls

	var hooks []HookRun
	isResumed := false
	for open := len(calls); open > 0; {
		message, err := s.next()
		if err != nil {
			return nil, err
		}
		switch {
		case message.Subtype == "init":
			s.mode = message.Mode
		case message.Subtype == "hook_response" && message.HookEvent == "PreToolUse":
			hooks = append(hooks, HookRun{message.ExitCode, oneLine(message.Stderr)})
		case message.Type == "control_request":
			s.answer(message, byID[message.Request.ToolUseID], approve)
		case message.TerminalReason == "tool_deferred" && len(calls) == 1:
			// A hook has ended the turn before the call, which gets no result. Claude defers only a lone call.
			s.wasDeferred.Store(true)
			s.send(prompt)
			return []Ruling{{Signals: Signals{ID: calls[0].ID, byHook: true}, Hooks: hooks, text: deferred}}, nil
		case message.Type == "result" && isResumed:
			return nil, fmt.Errorf("claude stops before it makes a call (%s); a hook may block the prompt, "+
				"or managed settings may send claude to another model", oneLine(cmp.Or(message.Result, message.Subtype)))
		case message.Type == "result":
			// A hook can end claude's turn after a call.
			s.send(prompt)
			isResumed = true
		}
		for _, signals := range message.Signals() {
			ruling := byID[signals.ID]
			if ruling == nil {
				continue
			}
			if signals.IsAnswered && !ruling.IsAnswered {
				ruling.Hooks, hooks = hooks, nil
				ruling.text = message.errorText(signals.ID)
				s.hasSandbox = s.hasSandbox || sandboxFailure().MatchString(ruling.text)
				open--
			}
			ruling.Signals = ruling.With(signals)
		}
	}
	return rulings, nil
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
