// Package gate holds the reasons to refuse trust. Each returns an error that names its override.
package gate

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// CI is the continuous-integration job that we run in, if any. It looks at its event once, however often it is asked.
type CI struct {
	Getenv func(string) string
	// Token is for GitHub's API. The default is GITHUB_TOKEN, and then GH_TOKEN.
	Token string

	once   sync.Once
	origin origin
}

// origin is what is known of where the job's code comes from.
type origin struct {
	// doubt says why the code may be a stranger's. It is empty if the code is the owner's.
	doubt string
	// ownCommits are the owner's despite the doubt.
	ownCommits []string
}

// Fork refuses a checkout that CI made from a stranger's code. Head returns the commit that is checked out.
func (ci *CI) Fork(ctx context.Context, head func() string) error {
	ci.once.Do(func() { ci.origin = ci.findOrigin(ctx) })
	if ci.origin.doubt == "" {
		return nil
	}
	if len(ci.origin.ownCommits) > 0 {
		commit := head()
		if commit != "" && slices.Contains(ci.origin.ownCommits, commit) {
			return nil
		}
	}
	return fmt.Errorf("refusing a stranger's checkout: %s. Use `audit` here, or override with --allow-fork",
		ci.origin.doubt)
}

var (
	// These GitHub events check out the pull request's code.
	checksOutHead = []string{"pull_request", "pull_request_review", "pull_request_review_comment"}
	// These check out the owner's, unless the workflow asks for another ref.
	checksOutBase = []string{"pull_request_target", "issue_comment", "workflow_run"}
)

func (ci *CI) findOrigin(ctx context.Context) origin {
	if ci.isGitLabFork() {
		return origin{doubt: "this pipeline is for a merge request from another project"}
	}
	name := ci.Getenv("GITHUB_EVENT_NAME")
	if !slices.Contains(checksOutHead, name) && !slices.Contains(checksOutBase, name) {
		return origin{}
	}
	var event payload
	text, err := os.ReadFile(ci.Getenv("GITHUB_EVENT_PATH"))
	if err != nil || json.Unmarshal(text, &event, jsontext.AllowInvalidUTF8(true)) != nil {
		return origin{doubt: "the payload of this " + name + " event cannot be read from GITHUB_EVENT_PATH"}
	}

	isComment := name == "issue_comment" && event.Issue != nil
	switch {
	case isComment && event.Issue.PullRequest == nil:
		return origin{}
	case name == "issue_comment" && ci.token() != "":
		// The base is checked out now, but anthropics/claude-code-action then puts the head in its place.
		return ci.askGitHub(ctx, event)
	case event.isFromOwner(name):
		return origin{}
	case slices.Contains(checksOutHead, name):
		return origin{doubt: "this " + name + " event comes from a fork"}
	}
	return origin{
		doubt:      "this " + name + " event may come from a fork, and HEAD is not GITHUB_SHA",
		ownCommits: []string{ci.Getenv("GITHUB_SHA"), event.PullRequest.Base.SHA},
	}
}

func (ci *CI) isGitLabFork() bool {
	differ := func(source, target string) bool { return ci.Getenv(source) != ci.Getenv(target) }
	return differ("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "CI_MERGE_REQUEST_PROJECT_ID") ||
		differ("CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY")
}
