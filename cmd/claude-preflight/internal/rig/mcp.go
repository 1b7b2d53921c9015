package rig

import (
	"bufio"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ServeMCP is an MCP server on standard streams, with one tool named "ping".
func ServeMCP(in io.Reader, out io.Writer) {
	results := map[string]string{
		"initialize": `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"ping","description":"ping","inputSchema":{"type":"object"}}]}`,
		"tools/call": `{"content":[{"type":"text","text":"pong"}]}`,
	}
	for lines := bufio.NewScanner(in); lines.Scan(); {
		var request struct {
			ID     jsontext.Value `json:"id"`
			Method string         `json:"method"`
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		if result, ok := results[request.Method]; ok {
			answer = `"result":` + result
		}
		_, _ = fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
	}
}
