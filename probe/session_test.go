package probe

import (
	"slices"
	"strings"
	"testing"
)

func TestFailedServersComeFromTheOutputAndTheTranscript(t *testing.T) {
	const text = `{"type":"system","subtype":"init","mcp_servers":[{"name":"early","status":"failed"},
		{"name":"late","status":"pending"},{"name":"claude.ai Mail","status":"needs-auth"}]}
		{"type":"result","subtype":"success"}
		{"type":"attachment","sessionId":"a","attachment":{"failedMcpServers":[{"name":"recovered"}]}}
		{"type":"attachment","sessionId":"a","attachment":{"failedMcpServers":[{"name":"late"}]}}`
	var s Session
	for m, err := range Messages(strings.NewReader(text)) {
		if err != nil || s.Add(m) != nil {
			t.Fatal(m, err)
		}
	}
	if want := []Server{{"early", "failed"}, {"late", ""}}; !slices.Equal(s.FailedServers, want) {
		t.Errorf("failed: %v", s.FailedServers)
	}
	if want := []Server{{"late", "pending"}}; !slices.Equal(s.PendingServers, want) {
		t.Errorf("pending: %v", s.PendingServers)
	}
}
