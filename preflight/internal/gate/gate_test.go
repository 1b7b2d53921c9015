package gate

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	token   = "made-up-token"
	own     = `{"id": 1, "full_name": "owner/app"}`
	comment = `{"repository": ` + own + `, "issue": {"number": 7, "pull_request": {}}}`
)

func pullFrom(repo string) string {
	return `{"head": {"repo": ` + repo + `}, "base": {"sha": "base", "repo": ` + own + `}}`
}

// inEvent is a job whose API is the handler, on loopback.
func inEvent(t *testing.T, name, payload string, api http.HandlerFunc) (ci *CI, env map[string]string) {
	t.Helper()
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(path, []byte(payload), 0o644); err != nil {
		t.Fatal(err)
	}
	env = map[string]string{
		"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": path, "GITHUB_SHA": "tip",
		"GITHUB_API_URL": server.URL + "/api/v3/", "GITHUB_TOKEN": token,
	}
	return &CI{Getenv: func(name string) string { return env[name] }}, env
}

func at(commit string) func() string { return func() string { return commit } }

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if (err != nil) != (text != "") || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want %q", err, text)
	}
	if strings.Contains(fmt.Sprint(err), token) {
		t.Errorf("the token is in %v", err)
	}
}

func TestACommentAsksOnceWhoseTheHeadIs(t *testing.T) {
	for _, c := range []struct {
		status        int
		body, refusal string
	}{
		{200, pullFrom(own), ""},
		{200, pullFrom(`{"id": 2, "full_name": "stranger/app"}`), "from a fork"},
		{200, pullFrom("null"), "from a fork"},
		{200, "{}", "did not say"},
		{200, "<html>" + token, "did not say"},
		{403, pullFrom(own), "status 403"},
		{302, pullFrom(own), "status 302"},
	} {
		var requests atomic.Int32
		ci, _ := inEvent(t, "issue_comment", comment, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if r.URL.Path != "/api/v3/repos/owner/app/pulls/7" || r.Header.Get("Authorization") != "Bearer "+token {
				t.Errorf("asked for %s with %v", r.URL, r.Header)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		wantRefusal(t, ci.Fork(t.Context(), at("tip")), c.refusal)
		wantRefusal(t, ci.Fork(t.Context(), at("other")), c.refusal)
		if requests.Load() != 1 {
			t.Errorf("%d requests", requests.Load())
		}
	}
}

func TestNoAnswerIsARefusal(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ci, _ := inEvent(t, "issue_comment", comment, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	wantRefusal(t, ci.Fork(ctx, at("tip")), "did not say")

	ci, _ = inEvent(t, "issue_comment", comment, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, token+"\r\n\r\n")
		_ = conn.Close()
	})
	wantRefusal(t, ci.Fork(t.Context(), at("tip")), "did not say")

	ci, env := inEvent(t, "issue_comment", comment, nil)
	delete(env, "GITHUB_API_URL")
	wantRefusal(t, ci.Fork(t.Context(), at("tip")), "GITHUB_API_URL is not set")
}

func TestOnlyACommentOnAPullRequestWithATokenAsks(t *testing.T) {
	neverAsked := func(http.ResponseWriter, *http.Request) { t.Error("GitHub was asked") }
	ci, env := inEvent(t, "issue_comment", comment, neverAsked)
	delete(env, "GITHUB_TOKEN")
	wantRefusal(t, ci.Fork(t.Context(), at("tip")), "")
	wantRefusal(t, ci.Fork(t.Context(), at("other")), "HEAD is not")
	wantRefusal(t, ci.Fork(t.Context(), at("")), "HEAD is not")

	ci, _ = inEvent(t, "issue_comment", `{"issue": {"number": 7}}`, neverAsked)
	wantRefusal(t, ci.Fork(t.Context(), at("other")), "")

	ci, _ = inEvent(t, "pull_request_target", `{"pull_request": `+pullFrom(`{"id": 2}`)+`}`, neverAsked)
	wantRefusal(t, ci.Fork(t.Context(), at("tip")), "")
	wantRefusal(t, ci.Fork(t.Context(), at("base")), "")
	wantRefusal(t, ci.Fork(t.Context(), at("other")), "HEAD is not")
}

func TestAHomeWhoseAccountIsNotInPasswd(t *testing.T) {
	home := t.TempDir()
	if os.Geteuid() == 0 {
		if err := os.Chown(home, 4321, 4321); err != nil {
			t.Skip("there is no other uid here:", err)
		}
	}
	uid := ownerOf(home)
	unknown := func(string) (*user.User, error) { return nil, os.ErrNotExist }
	livingIn := func(dir string) func(string) (*user.User, error) {
		return func(uid string) (*user.User, error) { return &user.User{Username: "ada", Uid: uid, HomeDir: dir}, nil }
	}
	for _, c := range []struct {
		accounts              Accounts
		config, home, refusal string
	}{
		{Accounts{Lookup: unknown}, home + "/.claude.json", home, ""},
		{Accounts{Lookup: unknown, SudoUID: "99999"}, home + "/.claude.json", home, ""},
		{Accounts{Lookup: unknown, SudoUID: uid, SudoGID: "20"}, home + "/.claude.json", home, "--user " + uid + ":20"},
		{Accounts{Lookup: unknown, SudoUID: uid}, home + "/new/dir/.claude.json", "/root", "--user " + uid},
		{Accounts{Lookup: livingIn(home)}, home + "/.claude/.claude.json", "/root", "--user ada"},
		{Accounts{Lookup: livingIn("/elsewhere")}, home + "/.claude.json", home, ""},
	} {
		wantRefusal(t, c.accounts.ForeignHome(c.config, c.home), c.refusal)
	}
}
