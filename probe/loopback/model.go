package loopback

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Call is a tool call for the model to make.
type Call struct {
	// ID is how claude refers to the call. The default is a random one.
	ID   string
	Tool string
	// Input is a JSON object.
	Input string
}

// Result is what claude told the model about a call.
type Result struct {
	Type    string         `json:"type"`
	ID      string         `json:"tool_use_id"`
	IsError bool           `json:"is_error"`
	Content jsontext.Value `json:"content"`
}

// Request is what claude sent to the model.
type Request struct {
	// Tools are the names of the tools on offer.
	Tools []string
	// Results are those of every call in the conversation so far.
	Results []Result
}

// Script returns the calls that the model makes next. If there are none, the model says "ok" and stops.
// One goroutine at a time asks it, and only about requests that offer tools.
type Script func(Request) []Call

// Play makes each group of calls in one message, when claude has answered all the calls before it.
func Play(turns ...[]Call) Script {
	made := 0
	return func(request Request) []Call {
		if len(turns) == 0 || len(request.Results) < made {
			return nil
		}
		calls := turns[0]
		turns = turns[1:]
		made += len(calls)
		return calls
	}
}

func (s *Server) serveModel(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	writeMessage(w, s.nextCalls(request))
}

func (s *Server) nextCalls(request Request) []Call {
	if len(request.Tools) == 0 {
		return nil
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.script(request)
}

func readRequest(body io.Reader) (Request, error) {
	var sent struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
		Messages []struct {
			Content jsontext.Value `json:"content"`
		} `json:"messages"`
	}
	// JavaScript can cut a string in the middle of a character.
	lenient := jsontext.AllowInvalidUTF8(true)
	if err := json.UnmarshalRead(body, &sent, lenient); err != nil {
		return Request{}, err
	}

	var request Request
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range sent.Messages {
		var blocks []Result
		_ = json.Unmarshal(message.Content, &blocks, lenient) // Plain text has no blocks.
		results := slices.DeleteFunc(blocks, func(block Result) bool { return block.Type != "tool_result" })
		request.Results = append(request.Results, results...)
	}
	return request, nil
}

// writeMessage streams one message of the Messages API.
func writeMessage(w io.Writer, calls []Call) {
	event := func(name, fields string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fmt.Sprintf(fields, args...))
	}
	block := func(index int, start, delta string) {
		event("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		event("content_block_delta", `,"index":%d,"delta":%s`, index, delta)
		event("content_block_stop", `,"index":%d`, index)
	}

	event("message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":"loopback",`+
		`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, rand.Text())
	for i, call := range calls {
		if call.ID == "" {
			call.ID = "toolu_" + rand.Text()
		}
		block(i,
			fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(call.ID), quote(call.Tool)),
			fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(call.Input)))
	}
	stop := "tool_use"
	if len(calls) == 0 {
		block(0, `{"type":"text","text":""}`, `{"type":"text_delta","text":"ok"}`)
		stop = "end_turn"
	}
	event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, stop)
	event("message_stop", "")
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
	return quoted
}
