package rehearsal

import (
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/probe"
)

var (
	approves      = lazy.Regexp(`["'](allow|approve)\\?["']`)
	readsVariable = lazy.Regexp(`(?:\$\{?|(?i:env)(?:iron)?(?:\.get)?\W{1,3})([A-Z]\w+)`)
	setsTempDir   = lazy.Regexp(`\bTMPDIR:?=`)
	// tempDirOrElse matches a use of TMPDIR with a fallback, in a shell, Python or JavaScript.
	tempDirOrElse = lazy.Regexp(`\{TMPDIR:?[-+]|["'.]TMPDIR(["']\s*,|["')\]\s]*(or\b|\|\||\?\?))`)
)

// hookFindings says where a test that holds could fail in the real job, because of a hook.
func (j Job) hookFindings(results []Result) []finding.Finding {
	_, disabled := j.Setting(claudecode.DisableHooksKey)
	if j.StartsMinimal() || disabled.Is(jsontree.True) {
		return nil
	}
	if j.RunHooks {
		tools := toolsWith(results, Allowed, Asks, Guarded)
		return slices.Concat(missedHooks(results), j.withheldVariables(tools), j.lentTempDir(tools))
	}

	found := finding.Finding{ID: hookUnseen, Cure: "Pass --run-hooks."}
	for _, hook := range j.DecidingHooks(toolsWith(results, Asks), approves().FindString) {
		if hook.Found != "" || !hook.IsGuard() {
			found.Severity, found.Location, found.Subject = finding.Warning, hook.At, hook.Trigger
			found.Message = "this hook was not run, and could approve a call that a deny test only finds to need approval"
			found.Cure = "Pass --run-hooks, or add a deny rule for the call."
			return []finding.Finding{found}
		}
	}
	for _, hook := range j.DecidingHooks(toolsWith(results, Allowed), approves().FindString) {
		if hook.IsGuard() {
			found.Severity, found.Location, found.Subject = finding.Note, hook.At, hook.Trigger
			found.Message = "this guard was not run, and could block a call that an allow test needs"
			return []finding.Finding{found}
		}
	}
	return nil
}

// missedHooks reports the tests for which a hook did not get to decide.
func missedHooks(results []Result) (findings []finding.Finding) {
	for _, result := range results {
		if result.missedHook != (doubt{}) {
			findings = append(findings, finding.Finding{
				ID: hookUnseen, Severity: finding.Warning, Location: result.At, Subject: result.String(),
				Message: "this test holds, but " + result.missedHook.problem,
				Why:     "In the job that hook could block the call.",
				Cure:    "If it never does, add --ignore " + hookUnseen + ". Otherwise " + result.missedHook.cure + ".",
			})
		}
	}
	return findings
}

func (j Job) withheldVariables(tools []string) []finding.Finding {
	fromSettings, _ := j.settingsEnv() // The run has already read it.
	firstWithheld := func(text string) string {
		for _, match := range readsVariable().FindAllStringSubmatch(text, -1) {
			name := match[1]
			if j.Getenv(name) != "" && !probe.HookGets(name, fromSettings) {
				return name
			}
		}
		return ""
	}
	var findings []finding.Finding
	for _, hook := range j.DecidingHooks(tools, firstWithheld) {
		if hook.Found != "" {
			findings = append(findings, finding.Finding{
				ID: hookUnseen, Severity: finding.Warning, Location: hook.At, Subject: hook.Found,
				Message: "this hook reads the job's " + hook.Found + ", and was judged without it",
				Why:     "The jail withholds the job's variables, since any could be a credential.",
				Cure:    "If it bears on the hook's decision and is no secret, set it in the settings' env.",
			})
		}
	}
	return findings
}

// lentTempDir reports the hooks that need a TMPDIR, which the jail always sets, if the job has none.
func (j Job) lentTempDir(tools []string) []finding.Finding {
	fromSettings, _ := j.settingsEnv() // The run has already read it.
	if j.Getenv("TMPDIR") != "" || fromSettings["TMPDIR"] != "" {
		return nil
	}
	bareUse := func(text string) string {
		reads := readsVariable().FindAllStringSubmatch(tempDirOrElse().ReplaceAllString(text, ""), -1)
		isTempDir := func(match []string) bool { return match[1] == "TMPDIR" }
		if slices.ContainsFunc(reads, isTempDir) && !setsTempDir().MatchString(text) {
			return "TMPDIR"
		}
		return ""
	}
	var findings []finding.Finding
	for _, hook := range j.DecidingHooks(tools, bareUse) {
		if hook.Found != "" {
			findings = append(findings, finding.Finding{
				ID: hookUnseen, Severity: finding.Warning, Location: hook.At, Subject: hook.Found,
				Message: "this hook reads TMPDIR, which the jail sets and the job lacks, so it may break in the job",
				Cure:    "Write ${TMPDIR:-/tmp}, or the like in the hook's language.",
			})
		}
	}
	return findings
}

// toolsWith returns the tools of the tests that hold with one of these verdicts.
func toolsWith(results []Result, verdicts ...Verdict) []string {
	var tools []string
	for _, result := range results {
		if result.Holds() && slices.Contains(verdicts, result.Verdict) {
			tools = append(tools, result.Call.Tool)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}
