package probe

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Message is one message of claude's stream-json output, or one record of a transcript.
// Type and Subtype say which fields are set. A model or a repository wrote its strings: escape them before printing.
type Message struct {
	// Type is "system", "assistant", "user", "result", "control_request", "control_response" or "attachment".
	Type string `json:"type"`
	// Subtype is "init", "permission_denied" or "hook_response" for "system", and how the job ended for "result".
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`
	Timestamp string `json:"timestamp"`
	WrittenAt string `json:"written_at"`
	Dir       string `json:"cwd"`
	// Parent is the call that started the subagent whose message this is.
	Parent string `json:"parent_tool_use_id"`

	// Body has the calls of an "assistant" message, and their results in a "user" message.
	Body Body         `json:"message"`
	Meta []ResultMeta `json:"tool_result_meta"`

	// These are set in "init".
	Mode         string        `json:"permissionMode"`
	Tools        []string      `json:"tools"`
	Servers      []Server      `json:"mcp_servers"`
	PluginErrors []PluginError `json:"plugin_errors"`

	// These are set in "permission_denied".
	ToolName   string `json:"tool_name"`
	ToolUseID  string `json:"tool_use_id"`
	ReasonType string `json:"decision_reason_type"`

	// These are set in "hook_response", which needs --include-hook-events.
	HookName  string `json:"hook_name"`
	HookEvent string `json:"hook_event"`
	Outcome   string `json:"outcome"` // "success", "error" or "cancelled"
	ExitCode  int    `json:"exit_code"`
	Stderr    string `json:"stderr"`
	// NoVerdict is set when a hook could not run or answer, and the call went on.
	NoVerdict *NoVerdict `json:"hook_no_verdict"`

	// These are set in "result".
	IsError        bool         `json:"is_error"`
	Result         string       `json:"result"`
	TerminalReason string       `json:"terminal_reason"`
	Denials        []DeniedCall `json:"permission_denials"`
	// Models is empty, but not nil, if no model was asked. The count of turns leaves out a forked skill's.
	Models map[string]struct{} `json:"modelUsage"`
	// Origin is set on a prompt or a result that claude brought about itself, as when a subagent ends.
	Origin *struct {
		Kind string `json:"kind"`
	} `json:"origin"`

	// These are set in "control_request".
	RequestID string         `json:"request_id"`
	Request   ControlRequest `json:"request"`

	Record
}

// Record has the fields that only a transcript has.
type Record struct {
	RecordSession string     `json:"sessionId"`
	PromptSource  string     `json:"promptSource"`
	IsSidechain   bool       `json:"isSidechain"`
	IsAPIError    bool       `json:"isApiErrorMessage"`
	DenialKind    string     `json:"toolDenialKind"`
	Decision      Decision   `json:"permissionDecision"`
	Attachment    Attachment `json:"attachment"`
	// Worktree is set if the session moved to a worktree, which its transcript then does too.
	Worktree struct {
		From string `json:"originalCwd"`
	} `json:"worktreeSession"`
}

// Body is what the model and claude tell each other. Plain text in the place of its blocks is left out.
type Body struct {
	Blocks     objects[Block] `json:"content"`
	StopReason string         `json:"stop_reason"`
	// sentence is what a "permission_denied" event has in the place of a body.
	sentence resultText
}

// Block is a call if its Type is "tool_use", and a call's result if it is "tool_result".
type Block struct {
	Type string `json:"type"`

	ID    string         `json:"id"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input"`

	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	// Text is the start of the result. It can be a file's content: never print or keep it.
	Text resultText `json:"content"`
}

// ResultMeta says why the call with this ID did not run.
type ResultMeta struct {
	ID       string   `json:"id"`
	Kind     string   `json:"non_execution_kind"`
	Decision Decision `json:"permission_decision"`
}

// Decision is how a call was judged. Older releases leave it empty.
type Decision struct {
	Decision   string `json:"decision"` // "accept" or "reject"
	Source     string `json:"source"`
	ReasonType string `json:"reason_type"`
	// A transcript has these two instead.
	RecordReasonType string `json:"reasonType"`
	ReasonCode       string `json:"reasonCode"`
}

// DeniedCall is one entry of a result's permission_denials.
type DeniedCall struct {
	Tool  string         `json:"tool_name"`
	ID    string         `json:"tool_use_id"`
	Input jsontext.Value `json:"tool_input"`
}

// Server is an MCP server of the session.
type Server struct {
	Name   string `json:"name"`
	Status string `json:"status"` // "connected", "pending", "disabled", "failed" or "needs-auth"
}

// PluginError is a plugin, or a part of one, that did not load.
type PluginError struct {
	Plugin string `json:"plugin"`
	Type   string `json:"type"`
	// Path is the folder of a --plugin-dir. Older releases do not give it.
	Path string `json:"path"`
}

// NoVerdict names the call that a hook did not check.
type NoVerdict struct {
	HookEvent string `json:"hook_event"`
	ToolUseID string `json:"tool_use_id"`
	TimedOut  bool   `json:"timed_out"`
}

// ControlRequest is what claude asks of the program that drives it, such as a "hook_callback".
type ControlRequest struct {
	Subtype    string `json:"subtype"`
	CallbackID string `json:"callback_id"`
	ToolUseID  string `json:"tool_use_id"`
}

// Attachment is an event in a transcript, such as a hook's failure.
type Attachment struct {
	Type          string          `json:"type"`
	HookName      string          `json:"hookName"`
	HookEvent     string          `json:"hookEvent"`
	ToolUseID     string          `json:"toolUseID"`
	ExitCode      int             `json:"exitCode"`
	TimedOut      bool            `json:"timedOut"`
	Command       string          `json:"command"`
	Stdout        resultText      `json:"stdout"`
	FailedServers objects[Server] `json:"failedMcpServers"`
	// PendingServers has only names.
	PendingServers objects[string] `json:"pendingMcpServers"`
}

// Claude is a JavaScript program, so a string that it cut short can end in half a character.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// ParseMessage reads one message. It ignores the fields that it does not know.
func ParseMessage(text []byte) (Message, error) {
	var m Message
	err := m.parse(text)
	return m, err
}

func (m *Message) parse(text []byte) error {
	*m = Message{}
	err := json.Unmarshal(text, m, lenient)
	m.SessionID = cmp.Or(m.SessionID, m.RecordSession)
	m.Timestamp = cmp.Or(m.Timestamp, m.WrittenAt)
	return err
}

// UnmarshalJSONFrom takes an object or a string.
func (b *Body) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return b.sentence.UnmarshalJSONFrom(decoder)
	}
	type fields Body
	return json.UnmarshalDecode(decoder, (*fields)(b))
}

// objects is a list where claude can also put something else, which is skipped.
type objects[T any] []T

func (o *objects[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return decoder.SkipValue()
	}
	return json.UnmarshalDecode(decoder, (*[]T)(o))
}

// resultText is the start of a result that is a string, as every refusal is.
type resultText string

const maxResultText = 8 << 10

func (t *resultText) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() != '"' {
		return err
	}
	// A string that is cut short is an error, and is still unquoted up to the cut.
	text, _ := jsontext.AppendUnquote(nil, value[:min(len(value), maxResultText)])
	*t = resultText(text)
	return nil
}
