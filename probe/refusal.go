package probe

import (
	"cmp"
	"path/filepath"
	"regexp"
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

// Signals is what claude's messages have said about one call. [Message.Signals] finds them.
type Signals struct {
	// ID is the call's tool_use_id.
	ID string
	// IsAnswered is true once the call's result was seen.
	IsAnswered bool
	// Kind is the result's non_execution_kind, and Reason the decision_reason_type.
	Kind, Reason string

	isDenied bool   // an event, a decision or a result's list says so
	byHook   bool   // a decision says so
	text     string // the start of an error result
}

// Signals returns what this message says about calls.
func (m *Message) Signals() []Signals {
	var all []Signals
	if m.Type == "system" && m.Subtype == "permission_denied" {
		all = append(all, Signals{ID: m.ToolUseID, Reason: m.ReasonType, isDenied: true})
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
			result.text = string(block.Text)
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
		text:       cmp.Or(s.text, more.text),
	}
}

// These match from the start of a result, where a command's own output never is.
var (
	noSuchTool = regexp.MustCompile(`^(<tool_use_error>)?Error: No such tool available`)
	// Read and Edit deny rules act while the input is validated, so older releases leave only these words.
	deniedFile = regexp.MustCompile(`^<tool_use_error>File is (in a directory that is denied by|covered by a Read deny)`)
	// Where nobody can be asked, the refusal has the kind that a deny rule has.
	cannotAsk = regexp.MustCompile(`^Permission to use \S+ has been denied(\. IMPORTANT:| because Claude Code is running)`)
	byRule    = regexp.MustCompile(`^(Permission to (use|read|edit) |\S+ denied access to |Skill execution blocked by)`)
	protected = regexp.MustCompile(`^Claude requested permissions to .* which is a sensitive file`)
	inPlan    = regexp.MustCompile(`^Cannot .* while in plan mode`)
	// Older releases say this of a path inside the directories too, so the path is compared with them.
	blockedPath = regexp.MustCompile(`^[\w -]+ '(/[^']*)' (?:was blocked|needs approval)\..* this session:? \(?('.*')`)
	// An allow rule or its absence has other words for a command, so these are an ask rule's.
	askedCommand = "Claude requested permissions to use Bash,"
)

// Cause classifies the call.
func (s Signals) Cause() Cause {
	switch {
	case s.Kind == "cancelled", s.Kind == "interrupted":
		return ""
	case s.Reason == "classifier", strings.HasPrefix(s.Kind, "automode-"):
		return CauseClassifier
	case s.Kind == "user-rejected":
		return s.reasonToAsk()
	case s.byHook:
		return CauseGuard
	case s.Reason == "asyncAgent", s.Reason == "mode", s.Kind != "" && cannotAsk.MatchString(s.text):
		return CauseNotGranted
	case s.Kind == "permission-rule":
		return s.blocker()
	case deniedFile.MatchString(s.text), s.IsAnswered && s.Reason == "rule":
		return CauseDenyRule
	case noSuchTool.MatchString(s.text):
		return CauseNoTool
	case s.isDenied, s.Kind != "":
		return CauseUnknown
	}
	return ""
}

// WouldAsk reports whether claude would have put the call to a person, had there been one.
func (s Signals) WouldAsk() bool { return s.Kind == "user-rejected" }

// blocker tells the refusals of the kind "permission-rule" apart. A hook's has the hook's own words, and no event.
func (s Signals) blocker() Cause {
	switch {
	case s.Reason == "safetyCheck":
		return CauseProtected
	case s.Reason == "workingDir":
		return CauseOutside
	case s.Reason == "rule", s.Reason == "subcommandResults", byRule.MatchString(s.text):
		return CauseDenyRule
	case s.Reason == "", s.Reason == "hook":
		return CauseGuard
	}
	return CauseUnknown
}

func (s Signals) reasonToAsk() Cause {
	switch {
	case s.Reason == "hook":
		return CauseGuardAsks
	case s.Reason == "rule", strings.HasPrefix(s.text, askedCommand):
		return CauseAskRule
	case s.Reason == "safetyCheck", protected.MatchString(s.text):
		return CauseProtected
	case s.Reason == "workingDir", namesOutsidePath(s.text):
		return CauseOutside
	case inPlan.MatchString(s.text):
		return CausePlanMode
	}
	return CauseNotGranted
}

func namesOutsidePath(text string) bool {
	match := blockedPath.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	for dir := range strings.SplitSeq(match[2], ", ") {
		relative, err := filepath.Rel(strings.Trim(dir, "'"), match[1])
		if err == nil && filepath.IsLocal(relative) {
			return false
		}
	}
	return true
}
