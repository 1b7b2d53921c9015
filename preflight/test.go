package preflight

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/rehearsal"
	"claude-preflight/preflight/internal/source"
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

const defaultTestsFile = ".claude/preflight.tests"

var errTestsNeedTrust = errors.New(
	"permission tests run only in a trusted workspace; run `claude-preflight trust` first")

// test has claude judge each permission test.
func (r request) test(ctx context.Context) ([]workspace, error) {
	workspaces, missing, err := r.resolveAllowingMissing(ctx)
	if err != nil {
		return nil, err
	}

	precondition, rehearse := r.needTests, r.runTests
	if r.Init {
		precondition, rehearse = r.needNoTestsFile, r.writeFirstTests
	}
	workspaces = each(ctx, workspaces, precondition, r.checkHome, r.refuseFork)
	if stop := failureOf(workspaces); stop != nil {
		return stopEarly(ctx, append(workspaces, missing...), stop)
	}

	// Reading the trust also shows that the config is sound. Claude would reset a corrupt one.
	workspaces, err = readTrust(ctx, workspaces)
	if err != nil {
		return append(workspaces, missing...), err
	}

	workspaces = r.probeAll(ctx, workspaces)
	workspaces = each(ctx, workspaces, r.runChecks, compareWorktree, ifFullyLoaded(rehearse), dropUnrelatedFindings)
	workspaces = r.noteUnusedWaivers(workspaces, func() []finding.Kind { return rehearsal.Kinds })
	return append(workspaces, missing...), nil
}

// runTests judges the workspace's permission tests, if it has any.
func (r request) runTests(ctx context.Context, w workspace) (workspace, error) {
	tests, malformed, err := r.readTests(w)
	w = r.withFindings(w, malformed...)
	if len(tests) == 0 {
		return w, err
	}

	job, err := r.jobToRehearse(ctx, w)
	if err != nil {
		return w, err
	}
	results, err := job.Run(ctx, tests)
	if err != nil {
		return w, err
	}
	w.Tests = testsOf(results)
	return r.withFindings(w, job.Findings(results)...), needVerdicts(results)
}

// auditTests finds the malformed lines among the permission tests.
func (r request) auditTests(_ context.Context, w workspace) (workspace, error) {
	_, malformed, err := r.readTests(w)
	return r.withFindings(w, malformed...), err
}

// needTests keeps a run with nothing to test from looking like a pass.
func (r request) needTests(_ context.Context, w workspace) (workspace, error) {
	tests, malformed, err := r.readTests(w)
	if err != nil || len(tests)+len(malformed) > 0 {
		return w, err
	}
	return w, usageError("there are no tests in %s; write some, have `claude-preflight test --init` write the first, "+
		"or give one with --expect", r.testsPath(w))
}

func (r request) testsPath(w workspace) string {
	if r.Tests == "" {
		return filepath.Join(w.Dir, defaultTestsFile)
	}
	path, _ := filepath.Abs(r.Tests) // Without a current directory there is no such file either.
	return path
}

func (r request) readTests(w workspace) (tests []rehearsal.Test, malformed []finding.Finding, err error) {
	file := source.Read(w.Root, r.testsPath(w))
	switch {
	case file != nil:
		tests, malformed = rehearsal.Parse(file)
	case r.Tests != "":
		return nil, nil, usageError("the --tests file %s does not exist; create it, or correct the path", r.Tests)
	}
	for _, line := range r.Expect {
		more, bad := rehearsal.Parse(source.Inline("--expect", line))
		tests = append(tests, more...)
		malformed = append(malformed, bad...)
	}
	return tests, malformed, nil
}

// jobToRehearse fails unless claude may be given the workspace's calls.
func (r request) jobToRehearse(ctx context.Context, w workspace) (rehearsal.Job, error) {
	if _, err := r.refuseFork(ctx, w); err != nil {
		return rehearsal.Job{}, err
	}
	if w.Trust == TrustUntrusted || w.wasDistrusted() {
		return rehearsal.Job{}, errTestsNeedTrust
	}
	input, err := w.checkInput(ctx)
	if err != nil {
		return rehearsal.Job{}, err
	}
	claude := w.proof.claude
	claude.OfflinePath = "" // Hooks get the job's own PATH, and all that it starts is in the jail.
	return rehearsal.Job{Input: input, Claude: claude, Mode: w.Mode, RunHooks: r.RunHooks}, nil
}

func testsOf(results []rehearsal.Result) []Test {
	var tests []Test
	for _, result := range results {
		tests = append(tests, Test{
			Expect: string(result.Expect), Call: result.Call.String(), OK: result.Holds(),
			Verdict: string(result.Verdict), Reason: result.Reason, File: result.At.File, Line: result.At.Line,
		})
	}
	return tests
}

// needVerdicts fails if a test is neither known to hold nor known to fail.
func needVerdicts(results []rehearsal.Result) error {
	i := slices.IndexFunc(results, func(result rehearsal.Result) bool { return result.Verdict == rehearsal.Unknown })
	if i < 0 {
		return nil
	}
	return fmt.Errorf("no verdict on `%s`: %s", results[i].Test, results[i].Reason)
}
