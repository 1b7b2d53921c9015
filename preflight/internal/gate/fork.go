// Package gate holds the reasons to refuse trust. Each returns an error that names its override.
package gate

import (
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fork refuses a checkout that CI made from a stranger's code. Head returns the commit that is checked out.
func Fork(getenv func(string) string, head func() string) error {
	reason := gitHubFork(getenv, head)
	for _, pair := range [][2]string{
		{"CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "CI_MERGE_REQUEST_PROJECT_ID"},
		{"CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY"},
	} {
		if getenv(pair[0]) != getenv(pair[1]) {
			reason = "this pipeline is for a merge request from another project"
		}
	}
	if reason == "" {
		return nil
	}
	return fmt.Errorf("refusing a stranger's checkout: %s. Use `check` or `audit` here, "+
		"name a matching lock from outside the checkout with --lock, or override with --allow-fork", reason)
}

var (
	// These events check out the pull request's code.
	checksOutHead = []string{"pull_request", "pull_request_review", "pull_request_review_comment"}
	// These check out the owner's, unless the workflow asks for another ref.
	checksOutBase = []string{"pull_request_target", "issue_comment", "workflow_run"}
)

type repository struct {
	ID       int64  `json:"id"`
	FullName string `json:"full_name"`
}

// is does not look at "fork", which is true of a repository's own branches if it was itself forked.
func (r repository) is(other repository) bool {
	if r.ID != 0 && other.ID != 0 {
		return r.ID == other.ID
	}
	return r.FullName != "" && r.FullName == other.FullName
}

type branch struct {
	Repo repository `json:"repo"`
}

type payload struct {
	Repository  repository `json:"repository"`
	PullRequest struct {
		Head branch `json:"head"`
		Base branch `json:"base"`
	} `json:"pull_request"`
	Issue *struct {
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	WorkflowRun struct {
		HeadRepository repository `json:"head_repository"`
		Repository     repository `json:"repository"`
	} `json:"workflow_run"`
}

func gitHubFork(getenv func(string) string, head func() string) (reason string) {
	name := getenv("GITHUB_EVENT_NAME")
	if !slices.Contains(checksOutHead, name) && !slices.Contains(checksOutBase, name) {
		return ""
	}
	var event payload
	text, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err != nil || json.Unmarshal(text, &event, jsontext.AllowInvalidUTF8(true)) != nil {
		return "the payload of this " + name + " event cannot be read from GITHUB_EVENT_PATH"
	}
	from, into := event.PullRequest.Head.Repo, event.PullRequest.Base.Repo
	if name == "workflow_run" {
		from, into = event.WorkflowRun.HeadRepository, event.WorkflowRun.Repository
	}
	switch sha := getenv("GITHUB_SHA"); {
	case from.is(into) || from.is(event.Repository):
		return ""
	case name == "issue_comment" && event.Issue != nil && event.Issue.PullRequest == nil:
		return ""
	case slices.Contains(checksOutHead, name):
		return "this " + name + " event comes from a fork"
	case sha != "" && head() == sha:
		return ""
	}
	return "this " + name + " event may come from a fork, and HEAD is not GITHUB_SHA"
}
