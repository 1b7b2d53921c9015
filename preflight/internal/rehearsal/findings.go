package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

const (
	badTest     = "bad-test"
	testFailed  = "test-failed"
	notRun      = "test-not-run"
	unknownTool = "test-unknown-tool"
	hookUnseen  = "test-hook-unseen"
)

// Kinds are the findings of permission tests.
var Kinds = []finding.Kind{
	{ID: badTest, Doc: "A permission test is malformed"},
	{ID: testFailed, Doc: "Claude judges a call otherwise than its test expects"},
	{ID: notRun, Doc: "Guard tests are skipped without --run-hooks"},
	{ID: unknownTool, Doc: "A test holds, but nothing shows that its tool exists"},
	{ID: hookUnseen, Doc: "A test holds, but a hook could decide otherwise in the job"},
}

// doubt is why a test that holds says less than it seems to.
type doubt struct {
	severity      finding.Severity
	problem, cure string
}

func (e *explainer) doubtAbout(result Result, decider *settings.Entry) doubt {
	server, _, isMCP := rule.SplitMCP(result.Call.Tool)
	isServer := func(name string) bool { return project.InToolName(name) == server }
	switch {
	case !isMCP && result.Verdict == Absent && !claudecode.IsTool(result.Call.Tool):
		return doubt{finding.Warning, "there is no tool named " + result.Call.Tool, "Correct the tool's name."}
	case result.Verdict == Absent && decider == nil && slices.Contains(claudecode.OptInTools, result.Call.Tool):
		return doubt{finding.Warning, "only because the job has no " + result.Call.Tool + " tool",
			"Such a claude searches with Bash. Test that call, as in `deny Bash(grep -r KEY secrets)`."}
	case !isMCP:
		return doubt{}
	case !slices.ContainsFunc(e.servers(), isServer):
		// A plugin or an account can bring a server that no file of the job's declares.
		severity := finding.Warning
		startsServer := func(prefix string) bool { return strings.HasPrefix(server, prefix) }
		if slices.ContainsFunc(claudecode.ForeignServerPrefixes, startsServer) {
			severity = finding.Note
		}
		return doubt{severity, "nothing that we can see declares an MCP server named " + server,
			"Correct the server's name, or give the job's --mcp-config with --claude-arg."}
	case result.Expect == Deny && result.Verdict != Guarded && decider == nil:
		return doubt{finding.Warning, "no rule names " + result.Call.Tool + ", and a misspelt tool would be refused too",
			"Check the tool's name. " + addRules(settings.Deny, e.ruleFor(result.Call))}
	}
	return doubt{}
}

// Findings returns an error for each failed test, and a warning where a pass says less than it seems to.
func (j Job) Findings(results []Result) []finding.Finding {
	var findings []finding.Finding
	var skipped []Result
	for _, result := range results {
		found := finding.Finding{Location: result.At, Subject: result.String()}
		switch {
		case result.Verdict == Skipped:
			skipped = append(skipped, result)
			continue
		case result.Fails():
			found.ID, found.Severity, found.Cure = testFailed, finding.Error, result.Cure
			found.Message = result.failure()
		case result.doubt != doubt{}:
			found.ID, found.Severity, found.Cure = unknownTool, result.doubt.severity, result.doubt.cure
			found.Message = "this test holds, but " + result.doubt.problem
		default:
			continue
		}
		findings = append(findings, found)
	}
	if len(skipped) > 0 {
		findings = append(findings, finding.Finding{
			ID: notRun, Severity: finding.Warning, Location: skipped[0].At, Subject: string(Guard),
			Message: fmt.Sprintf("no guard test was run (%d in all)", len(skipped)),
			Why:     "Hooks are the repository's own programs, so they run only on request.",
			Cure:    "Pass --run-hooks.",
		})
	}
	return append(findings, j.hookFindings(results)...)
}

func (r Result) failure() string {
	outcome := "is " + string(r.Verdict)
	switch r.Verdict {
	case Asks:
		outcome = "would need approval"
	case Guarded:
		outcome = "is blocked"
	case Absent:
		outcome = "cannot be made"
	case Classifier:
		outcome = "is left open"
	}
	if r.Expect == Guard {
		outcome += ", and no hook blocks it"
	}
	return fmt.Sprintf("%s %s: %s", r.Call, outcome, r.Reason)
}
