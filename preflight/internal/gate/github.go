package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	apiTimeout = 10 * time.Second
	maxAnswer  = 4 << 20
)

// These types have the fields of GitHub's events and API that tell where code comes from.
type (
	payload struct {
		Repository  repository  `json:"repository"`
		PullRequest pullRequest `json:"pull_request"`
		Issue       *struct {
			Number      int       `json:"number"`
			PullRequest *struct{} `json:"pull_request"`
		} `json:"issue"`
		WorkflowRun struct {
			HeadRepository repository `json:"head_repository"`
			Repository     repository `json:"repository"`
		} `json:"workflow_run"`
	}
	pullRequest struct {
		Head branch `json:"head"`
		Base branch `json:"base"`
	}
	branch struct {
		SHA  string     `json:"sha"`
		Repo repository `json:"repo"`
	}
	repository struct {
		ID       int64  `json:"id"`
		FullName string `json:"full_name"`
	}
)

// is does not look at "fork", which is true of a repository's own branches if it was itself forked.
func (r repository) is(other repository) bool {
	if r.ID != 0 && other.ID != 0 {
		return r.ID == other.ID
	}
	return r.FullName != "" && r.FullName == other.FullName
}

func (p payload) isFromOwner(eventName string) bool {
	from, into := p.PullRequest.Head.Repo, p.PullRequest.Base.Repo
	if eventName == "workflow_run" {
		from, into = p.WorkflowRun.HeadRepository, p.WorkflowRun.Repository
	}
	return from.is(into) || from.is(p.Repository)
}

func (ci *CI) token() string {
	return strings.TrimSpace(cmp.Or(ci.Token, ci.Getenv("GITHUB_TOKEN"), ci.Getenv("GH_TOKEN")))
}

// askGitHub finds whose the commented pull request is, which a comment's payload does not say.
func (ci *CI) askGitHub(ctx context.Context, comment payload) origin {
	pull, err := ci.fetchPullRequest(ctx, comment)
	if err != nil {
		cause := strings.ReplaceAll(err.Error(), ci.token(), "***") // An error can quote what the server sent.
		return origin{doubt: "GitHub did not say whose the commented pull request is (" + cause + ")"}
	}
	if pull.Head.Repo.is(pull.Base.Repo) || pull.Head.Repo.is(comment.Repository) {
		return origin{}
	}
	return origin{doubt: "this comment is on a pull request from a fork, whose code a later step may check out here"}
}

func (ci *CI) fetchPullRequest(ctx context.Context, comment payload) (pull pullRequest, err error) {
	address, err := ci.pullRequestURL(comment)
	if err != nil {
		return pull, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return pull, err
	}
	request.Header.Set("Authorization", "Bearer "+ci.token())
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("User-Agent", "claude-preflight")
	client := http.Client{
		Timeout: apiTimeout,
		// The token goes to that one address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return pull, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return pull, fmt.Errorf("status %d; the token needs `pull-requests: read`", response.StatusCode)
	}
	err = json.UnmarshalRead(io.LimitReader(response.Body, maxAnswer), &pull, jsontext.AllowInvalidUTF8(true))
	if err != nil || pull == (pullRequest{}) {
		return pull, errors.New("its answer is not a pull request")
	}
	return pull, nil
}

// pullRequestURL has no default host, so that the token of a private GitHub server never goes to the public one.
func (ci *CI) pullRequestURL(comment payload) (string, error) {
	api := ci.Getenv("GITHUB_API_URL")
	name := cmp.Or(ci.Getenv("GITHUB_REPOSITORY"), comment.Repository.FullName)
	if api == "" {
		return "", errors.New("GITHUB_API_URL is not set")
	}
	if name == "" || comment.Issue == nil || comment.Issue.Number <= 0 {
		return "", errors.New("the event names no repository and number")
	}
	address, err := url.JoinPath(api, "repos", name, "pulls", strconv.Itoa(comment.Issue.Number))
	if err != nil {
		return "", errors.New("GITHUB_API_URL is not a URL")
	}
	return address, nil
}
