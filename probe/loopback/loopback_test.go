package loopback

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func post(t *testing.T, client *http.Client, address, body string) (int, string) {
	t.Helper()
	response, err := client.Post(address, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func TestTheServer(t *testing.T) {
	first, second := Call{Tool: "First", Input: "{}"}, Call{Tool: "Second", Input: "{}"}
	server, err := Start(Play([]Call{first}, []Call{second}), Stubs{"my db": {"query"}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	const tools = `"tools":[{"name":"First"}]`
	const answered = `{` + tools + `,"messages":[{"content":"go"},{"content":[{"type":"tool_result"}]}]}`
	for _, step := range []struct{ path, body, want string }{
		{"/v1/messages", `{}`, "end_turn"},
		{"/v1/messages?beta=true", `{` + tools + `}`, `"name":"First"`},
		{"/v1/messages", `{` + tools + `}`, "end_turn"},
		{"/v1/messages", answered, `"name":"Second"`},
		{"/v1/messages", answered, "end_turn"},
		{"/mcp/my%20db", `{"id":7,"method":"tools/list"}`, `"id":7,"result":{"tools":[{"name":"query"`},
		{"/mcp/my%20db", `{"id":8,"method":"other"}`, "no such method"},
	} {
		if _, got := post(t, http.DefaultClient, server.URL+step.path, step.body); !strings.Contains(got, step.want) {
			t.Fatalf("%+v: got %s", step, got)
		}
	}

	proxy, _ := url.Parse(server.URL)
	through := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	if status, _ := post(t, through, "http://example.invalid/v1/messages", "{}"); status != http.StatusForbidden {
		t.Fatalf("as a proxy it answered %d", status)
	}
}
