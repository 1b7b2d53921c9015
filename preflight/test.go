package preflight

import (
	"context"

	"claude-preflight/preflight/finding"
)

// Test is one permission test and its result.
type Test struct {
	Expect string `json:"expect"` // allow, deny or guard
	Call   string `json:"call"`
	OK     bool   `json:"ok"`
	// Verdict is allowed, asks, denied, guarded, absent, classifier, unknown or not-run.
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	File    string `json:"file"`
	Line    int    `json:"line"`
}

var testKinds []finding.Kind

// test has claude judge each permission test.
func (r request) test(context.Context) ([]workspace, error) {
	return nil, usageError("this build has no permission tests")
}

// runTests judges the workspace's permission tests, if it has any.
func (r request) runTests(_ context.Context, w workspace) (workspace, error) { return w, nil }

// auditTests finds the malformed lines among the permission tests.
func (r request) auditTests(_ context.Context, w workspace) (workspace, error) { return w, nil }
