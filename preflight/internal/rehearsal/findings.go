package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
)

// doubt is why a test that holds may be about a tool that nobody has.
type doubt struct {
	severity      finding.Severity
	problem, cure string
}

func (e *explainer) doubtAbout(result Result, decider *settings.Entry) doubt {
	server, _, isMCP := result.Call.mcp()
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
		if strings.HasPrefix(server, "plugin_") || strings.HasPrefix(server, "claude_ai_") {
			severity = finding.Note
		}
		return doubt{severity, "nothing that we can see declares an MCP server named " + server,
			"Correct the server's name, or give the job's --mcp-config with --claude-arg."}
	case result.Expect == Deny && result.Verdict != Guarded && decider == nil:
		return doubt{finding.Warning, "no rule names " + result.Call.Tool + ", and a misspelt tool would be refused too",
			"Check the tool's name. " + e.addRule(result.Call, settings.Deny)}
	}
	return doubt{}
}

var outcomes = map[Verdict]string{
	Allowed: "is allowed", Asks: "would need approval", Denied: "is denied", Guarded: "is blocked",
	Absent: "cannot be made", Classifier: "is left open",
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
			found.ID, found.Severity, found.Cure = TestFailed.ID, finding.Error, result.Cure
			found.Message = result.failure()
		case result.doubt != doubt{}:
			found.ID, found.Severity, found.Cure = UnknownTool.ID, result.doubt.severity, result.doubt.cure
			found.Message = "this test holds, but " + result.doubt.problem
		default:
			continue
		}
		findings = append(findings, found)
	}
	if len(skipped) > 0 {
		findings = append(findings, finding.Finding{
			ID: NotRun.ID, Severity: finding.Warning, Location: skipped[0].At, Subject: string(Guard),
			Message: fmt.Sprintf("no guard test was run (%d in all)", len(skipped)),
			Why:     "Hooks are the repository's own programs, so they run only on request.",
			Cure:    "Pass --run-hooks.",
		})
	}
	return append(findings, j.hookFindings(results)...)
}

func (r Result) failure() string {
	outcome := outcomes[r.Verdict]
	if r.Expect == Guard {
		outcome += ", and no hook blocks it"
	}
	return fmt.Sprintf("%s %s: %s", r.Call, outcome, r.Reason)
}
