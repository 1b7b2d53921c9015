package rig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Call is a tool call for the model to make. Input is a JSON object.
type Call struct {
	Tool  string
	Input string
}

// Model is a loopback Messages API. It makes its one call, if it has one, and then says "ok".
type Model struct {
	*httptest.Server
	call     Call
	requests atomic.Int64
	result   atomic.Pointer[ToolResult]
}

// ToolResult is what claude told the model about its call.
type ToolResult struct {
	Type    string         `json:"type"`
	IsError bool           `json:"is_error"`
	Content jsontext.Value `json:"content"`
}

// NewModel starts a model. The caller closes it.
func NewModel(call Call) *Model {
	m := &Model{call: call}
	m.Server = httptest.NewServer(http.HandlerFunc(m.answer))
	return m
}

// Requests counts every request of any kind.
func (m *Model) Requests() int { return int(m.requests.Load()) }

// Result is nil until claude has reported on the call.
func (m *Model) Result() *ToolResult { return m.result.Load() }

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	m.requests.Add(1)
	var request struct {
		Tools    []struct{} `json:"tools"`
		Messages []struct {
			Content jsontext.Value `json:"content"`
		} `json:"messages"`
	}
	if !strings.HasSuffix(r.URL.Path, "/v1/messages") || json.UnmarshalRead(r.Body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	for _, message := range request.Messages {
		var blocks []ToolResult
		_ = json.Unmarshal(message.Content, &blocks) // Plain text has no blocks.
		for _, block := range blocks {
			if block.Type == "tool_result" {
				m.result.Store(&block)
			}
		}
	}

	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"ok"}`, "end_turn"
	if m.call.Tool != "" && len(request.Tools) > 0 && m.Result() == nil {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_1","name":%q,"input":{}}`, m.call.Tool)
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, m.call.Input)
		stop = "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range [][2]string{
		{"message_start", `,"message":{"id":"msg_` + stop + `","type":"message","role":"assistant","model":"mock",` +
			`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"content_block_delta", `,"index":0,"delta":` + delta},
		{"content_block_stop", `,"index":0`},
		{"message_delta", `,"delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}`},
		{"message_stop", ""},
	} {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event[0], event[0], event[1])
	}
}
