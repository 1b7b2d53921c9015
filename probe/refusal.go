package probe

import (
	"cmp"
	"strings"
)

// Cause is why claude refused a call. It is empty for a call that was not refused, even one that then failed.
type Cause string

// The causes.
const (
	CauseDenyRule Cause = "deny-rule"
	CauseGuard    Cause = "guard" // a hook blocked it
	// CauseNotGranted also stands for the next four where claude does not tell them apart:
	// under dontAsk, in a background subagent, and in part without the stream's events.
	CauseNotGranted Cause = "not-granted"
	CauseAskRule    Cause = "ask-rule"
	CauseGuardAsks  Cause = "guard-asks"
	CauseProtected  Cause = "protected-path"
	CauseOutside    Cause = "outside-path"
	CausePlanMode   Cause = "plan-mode"
	CauseClassifier Cause = "classifier" // auto mode refused it, or could not judge it
	CauseNoTool     Cause = "no-such-tool"
	CauseUnknown    Cause = "unknown" // it was refused, and nothing says why
)

// IsPolicy reports whether the call was stopped on purpose, by a deny rule or a guard.
func (c Cause) IsPolicy() bool { return c == CauseDenyRule || c == CauseGuard }

// Signals is what claude's messages have said about one call. [Message.Signals] finds them.
type Signals struct {
	// ID is the call's tool_use_id.
	ID string
	// IsAnswered is true once the call's result was seen.
	IsAnswered bool
	// Kind is the result's non_execution_kind, and Reason the decision_reason_type.
	Kind, Reason string

	isDenied bool    // an event, a decision or a result's list says so
	hasEvent bool    // the stream had a permission_denied event
	byHook   bool    // a decision says so
	hookAsks bool    // a transcript has the hook's answer
	words    wording // of an error result
}

// Signals returns what this message says about calls.
func (m *Message) Signals() []Signals {
	var all []Signals
	if m.Type == "system" && m.Subtype == "permission_denied" {
		words := wordingOf(string(m.Body.sentence))
		all = append(all, Signals{ID: m.ToolUseID, Reason: m.ReasonType, isDenied: true, hasEvent: true, words: words})
	}
	if m.Attachment.Type == "hook_success" && asks(string(m.Attachment.Stdout)) {
		all = append(all, Signals{ID: m.Attachment.ToolUseID, hookAsks: true})
	}
	for _, denied := range m.Denials {
		all = append(all, Signals{ID: denied.ID, isDenied: true})
	}
	for _, meta := range m.Meta {
		all = append(all, meta.Decision.signals(meta.ID, meta.Kind))
	}
	for _, block := range m.Body.Blocks {
		if block.Type != "tool_result" {
			continue
		}
		result := m.Decision.signals(block.ToolUseID, m.DenialKind)
		result.IsAnswered = true
		if block.IsError {
			result.words = wordingOf(string(block.Text))
		}
		all = append(all, result)
	}
	return all
}

func (d Decision) signals(id, kind string) Signals {
	if d.Decision != "reject" {
		return Signals{ID: id, Kind: kind}
	}
	code, _, _ := strings.Cut(d.ReasonCode, ":")
	reason := cmp.Or(d.ReasonType, d.RecordReasonType, code)
	return Signals{ID: id, Kind: kind, Reason: reason, isDenied: true, byHook: d.Source == "hook"}
}

// With adds what another message said about the same call.
func (s Signals) With(more Signals) Signals {
	return Signals{
		ID:         cmp.Or(s.ID, more.ID),
		IsAnswered: s.IsAnswered || more.IsAnswered,
		Kind:       cmp.Or(s.Kind, more.Kind),
		Reason:     cmp.Or(s.Reason, more.Reason),
		isDenied:   s.isDenied || more.isDenied,
		byHook:     s.byHook || more.byHook,
		hasEvent:   s.hasEvent || more.hasEvent,
		hookAsks:   s.hookAsks || more.hookAsks,
		words:      cmp.Or(s.words, more.words),
	}
}

// Cause classifies the call.
func (s Signals) Cause() Cause {
	switch {
	case s.Kind == "cancelled", s.Kind == "interrupted":
		return ""
	case s.Reason == "classifier", strings.HasPrefix(s.Kind, "automode-"):
		return CauseClassifier
	case s.WouldAsk():
		return s.reasonToAsk()
	case s.byHook:
		return CauseGuard
	case s.couldNotAsk() && s.hookAsks:
		return CauseGuardAsks
	case s.couldNotAsk():
		return CauseNotGranted
	case s.Kind == "permission-rule":
		return s.blocker()
	case s.words == saysDeniedFile, s.words == saysDeniedAgent:
		return CauseDenyRule
	case s.IsAnswered && s.Reason == "rule", s.hasEvent && s.words == saysDenyRule:
		return CauseDenyRule
	case s.words == saysNoTool:
		return CauseNoTool
	case s.isDenied, s.Kind != "":
		return CauseUnknown
	}
	return ""
}

// WouldAsk reports whether claude would have put the call to a person, had there been one.
func (s Signals) WouldAsk() bool { return s.Kind == "user-rejected" }

// IsExact reports whether claude gave its own reason, so that [CauseNotGranted] stands for nothing else.
func (s Signals) IsExact() bool { return s.hasEvent && !s.couldNotAsk() }

// couldNotAsk is true under dontAsk and in a background subagent. The refusal then has the kind of a deny rule's.
func (s Signals) couldNotAsk() bool {
	return s.Reason == "asyncAgent" || s.Reason == "mode" || s.Kind != "" && s.words == saysCannotAsk
}

// blocker tells the refusals of the kind "permission-rule" apart. A hook's has the hook's own words, and no event.
func (s Signals) blocker() Cause {
	switch {
	case s.Reason == "safetyCheck":
		return CauseProtected
	case s.Reason == "workingDir":
		return CauseOutside
	case s.Reason == "rule", s.Reason == "subcommandResults", s.words == saysDenyRule:
		return CauseDenyRule
	case s.Reason == "", s.Reason == "hook":
		return CauseGuard
	}
	return CauseUnknown
}

func (s Signals) reasonToAsk() Cause {
	switch {
	case s.Reason == "hook", s.hookAsks:
		return CauseGuardAsks
	case s.Reason == "rule", s.words == saysAskRule:
		return CauseAskRule
	case s.Reason == "safetyCheck", s.words == saysProtected:
		return CauseProtected
	case s.Reason == "workingDir", s.words == saysOutside:
		return CauseOutside
	case s.words == saysPlanMode:
		return CausePlanMode
	}
	return CauseNotGranted
}
