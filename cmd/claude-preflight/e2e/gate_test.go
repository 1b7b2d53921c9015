package e2e

import (
	"strings"
	"testing"
)

// The payloads have the fields of GitHub's webhook schemas that tell where code comes from.
const (
	ownRepo    = `{"id": 1, "full_name": "owner/app", "fork": true}`
	forkedRepo = `{"id": 2, "full_name": "stranger/app", "fork": true}`
)

func pullRequestFrom(head string) string {
	return `{"repository": ` + ownRepo + `,
		"pull_request": {"head": {"repo": ` + head + `}, "base": {"repo": ` + ownRepo + `}}}`
}

func workflowRunFrom(head string) string {
	return `{"repository": ` + ownRepo + `,
		"workflow_run": {"head_repository": ` + head + `, "repository": ` + ownRepo + `}}`
}

func (m machine) inEvent(name, payload string, headIsSHA bool) {
	sha := strings.TrimSpace(m.Sh("git add -A; git commit -q --allow-empty -m base; git rev-parse HEAD"))
	if !headIsSHA {
		m.Sh("git commit -q --allow-empty -m theirs")
	}
	m.Write("../event.json", payload)
	m.Env = append(m.Env, "GITHUB_EVENT_NAME="+name, "GITHUB_EVENT_PATH="+m.Root+"/event.json", "GITHUB_SHA="+sha)
}

func (m machine) expectGate(refused bool) {
	m.T.Helper()
	if refused {
		m.expect(4, "trust .", "--allow-fork")
		equal(m.T, m.Exists(m.Config), false)
		m.expect(0, "trust . --allow-fork", "trust added")
	} else {
		m.expect(0, "trust .", "trust added")
	}
}

func TestGitHubEvents(t *testing.T) {
	t.Parallel()
	const onPullRequest, onIssue = `{"issue": {"pull_request": {"url": "u"}}}`, `{"issue": {"number": 1}}`
	type event struct {
		name, payload      string
		headIsSHA, refused bool
	}
	events := []event{
		{"push", "not read", false, false},
		{"pull_request_target", pullRequestFrom(forkedRepo), true, false},
		{"pull_request_target", pullRequestFrom(forkedRepo), false, true},
		{"pull_request_target", pullRequestFrom(ownRepo), false, false},
		{"pull_request_target", "{", true, true},
		{"issue_comment", onPullRequest, true, false},
		{"issue_comment", onPullRequest, false, true},
		{"issue_comment", onIssue, false, false},
		{"issue_comment", "{}", false, true},
		{"issue_comment", "", true, true},
		{"workflow_run", workflowRunFrom(forkedRepo), true, false},
		{"workflow_run", workflowRunFrom(forkedRepo), false, true},
		{"workflow_run", workflowRunFrom(ownRepo), false, false},
		{"workflow_run", "[]", true, true},
	}
	for _, name := range []string{"pull_request", "pull_request_review", "pull_request_review_comment"} {
		events = append(events,
			event{name, pullRequestFrom(ownRepo), true, false}, event{name, pullRequestFrom(forkedRepo), true, true},
			event{name, pullRequestFrom("null"), true, true}, event{name, "{}", true, true}, event{name, "{", true, true})
	}
	for _, e := range events {
		t.Run(e.name, func(t *testing.T) {
			m := onNewest(t)
			m.inEvent(e.name, e.payload, e.headIsSHA)
			m.expectGate(e.refused)
		})
	}
}

func TestGitLabPipelines(t *testing.T) {
	t.Parallel()
	for variables, refused := range map[string]bool{
		"CI_PROJECT_ID=1": false,
		"CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_SOURCE_PROJECT_ID=1":                              false,
		"CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_SOURCE_PROJECT_ID=2":                              true,
		"CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY=o/a CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY=o/a":   false,
		"CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY=o/a CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY=s/app": true,
	} {
		m := onNewest(t)
		m.Env = append(m.Env, strings.Fields("GITLAB_CI=true "+variables)...)
		m.expectGate(refused)
	}
}

func TestWhatStaysAvailableInAFork(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, allowTouch)
	m.expect(0, "lock --lock=../reviewed.lock")
	m.inEvent("pull_request", pullRequestFrom(forkedRepo), true)

	m.expect(0, "audit")
	m.expect(1, "check", "ignored-settings")
	m.expect(0, "untrust .")
	for _, args := range []string{"check --live", ".", ". --lock=../reviewed.lock"} {
		m.expect(4, args, "--allow-fork")
	}
	// The lock is compared as well.
	m.Write(settingsFile, strings.Replace(allowTouch, "touch", "curl", 1))
	m.expect(1, ". --lock=../reviewed.lock --allow-fork", "grant-drift")
	equal(t, m.trustedKeys(), 0)
	m.Write(settingsFile, allowTouch)
	m.expect(0, ". --lock=../reviewed.lock --allow-fork", "trust added")
}

func TestTooBroadAKey(t *testing.T) {
	t.Parallel()
	onEachBuild(t, "", func(t *testing.T, m machine) {
		m.Write("~/notes/"+settingsFile, allowTouch)
		m.Write("~/.claude/settings.json", "{"+denyEnv+"}")
		m.Sh("git init -q ~")
		m.expect(4, ". ../home/notes", "--allow-broad-trust")
		equal(t, m.Exists(m.Config), false)
		equal(t, m.finds("../home/notes --allow-broad-trust").Key, m.Home)
		equal(t, len(m.finds("../home").Rules), 1)
	})
}

func TestDriftStopsTrustAndTheCommand(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, "{"+denyEnv+"}")
	m.expect(0, "lock")
	m.Write(settingsFile, allowTouch)
	m.expect(1, ". -- touch ran", "grant-drift", "Bash(touch *)", "claude-preflight lock "+m.Dir)
	equal(t, m.Exists(m.Config) || m.Exists("ran"), false)
	m.finds("check", "error ignored-settings", "error grant-drift")
	m.expect(0, ". --ignore=grant-drift -- touch ran", "(waived)")
	equal(t, m.Exists("ran"), true)
}

func TestTheGravestCodeWins(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	const args = ". --claude=no-such-claude"
	m.expect(3, args+" --ignore=file-discarded")
	m.Write(settingsFile, "{,}")
	m.expect(1, args)
	m.Env = append(m.Env, "GITHUB_EVENT_NAME=pull_request")
	m.expect(4, args)
	m.Write(m.Config, "{")
	m.expect(2, args)
}
