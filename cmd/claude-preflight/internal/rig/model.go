package rig

import (
	"io"
	"sync/atomic"

	"claude-preflight/probe/loopback"
)

// Call is a tool call for the model to make.
type Call = loopback.Call

// Model is a loopback model that remembers what claude told it.
type Model struct {
	*loopback.Server
	results atomic.Pointer[[]loopback.Result]
}

// NewModel starts a model that makes the calls in one message, and then says "ok". The caller closes it.
func NewModel(calls ...Call) *Model {
	if len(calls) == 1 && calls[0].Tool == "" {
		calls = nil
	}
	return NewScriptedModel(loopback.Play(calls), nil)
}

// NewScriptedModel starts a model with any script, and stub MCP servers beside it. The caller closes it.
func NewScriptedModel(script loopback.Script, stubs loopback.Stubs) *Model {
	m := &Model{}
	m.results.Store(new([]loopback.Result))
	server, err := loopback.Start(func(request loopback.Request) []Call {
		if len(request.Results) > 0 {
			m.results.Store(&request.Results)
		}
		return script(request)
	}, stubs)
	if err != nil {
		panic(err)
	}
	m.Server = server
	return m
}

// Results are all that claude has reported so far.
func (m *Model) Results() []loopback.Result { return *m.results.Load() }

// Result is the last of them, or nil.
func (m *Model) Result() *loopback.Result {
	results := m.Results()
	if len(results) == 0 {
		return nil
	}
	return &results[len(results)-1]
}

// ServeMCP is an MCP server on standard streams, with one tool named "ping".
func ServeMCP(in io.Reader, out io.Writer) { loopback.ServeMCP(in, out, "ping") }
