package loopback

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Stubs has the names of the tools of each MCP server. Every tool answers "pong".
type Stubs map[string][]string

// MCPConfig returns the value for claude's --mcp-config that connects it to the stubs.
func (s *Server) MCPConfig() string {
	var entries [][]byte
	for name := range s.stubs {
		address := s.URL + "/mcp/" + url.PathEscape(name)
		entries = append(entries, fmt.Appendf(nil, `%s:{"type":"http","url":%s}`, quote(name), quote(address)))
	}
	return fmt.Sprintf(`{"mcpServers":{%s}}`, bytes.Join(entries, []byte(",")))
}

// ServeMCP is one stub server on standard streams. It returns when in ends.
func ServeMCP(in io.Reader, out io.Writer, tools ...string) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		_, _ = out.Write(answerMCP(lines.Bytes(), tools))
	}
}

func (s *Server) serveStub(w http.ResponseWriter, r *http.Request) {
	message, _ := io.ReadAll(r.Body)
	answer := answerMCP(message, s.stubs[r.PathValue("name")])
	if answer == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer)
}

// answerMCP returns one line, or nil for a message that needs no answer.
func answerMCP(message []byte, tools []string) []byte {
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	if json.Unmarshal(message, &request) != nil || request.ID == nil {
		return nil
	}

	answer := `"error":{"code":-32601,"message":"no such method"}`
	switch request.Method {
	case "initialize":
		answer = `"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},` +
			`"serverInfo":{"name":"stub","version":"1"}}`
	case "tools/list":
		var listed [][]byte
		for _, name := range tools {
			listed = append(listed,
				fmt.Appendf(nil, `{"name":%s,"description":"stub","inputSchema":{"type":"object"}}`, quote(name)))
		}
		answer = fmt.Sprintf(`"result":{"tools":[%s]}`, bytes.Join(listed, []byte(",")))
	case "tools/call":
		answer = `"result":{"content":[{"type":"text","text":"pong"}]}`
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
}
