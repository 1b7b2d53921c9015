// Package checks turns a project, its ledger and its policy into findings.
// A check returns its own findings, and does not depend on any other.
// The files named input*.go work out what the job will have; the others each hold a check, or a part of one.
package checks

import (
	"cmp"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/settings"
)

// Check is a finding id and the function that finds it.
type Check struct {
	ID, Doc string
	// Find returns the check's findings. Their ID is filled in for it.
	Find func(*Input) []finding.Finding
}

// What claude itself reported comes first, so that it is kept where two checks find one mistake.
var settingsChecks = []Check{
	ignoredSettings,
	fileDiscarded,
	fileNotLoaded,
	unreadableFile,
	managedOverride,
	missingDirectory,
	ruleSkipped,
	unknownKey,
	duplicateKey,
	unconsultedPathRule,
	unmatchableRule,
	misanchoredPath,
	protectedPath,
	shadowedAllow,
	widenedAllow,
	wrongScope,
}

// jobChecks are about how claude is started: its flags, its mode and its tools.
var jobChecks = []Check{
	cannotStart,
	unknownAgent,
	ineffectiveMode,
	allowlistInBypass,
	asksAnswered,
	absentTool,
	noSettings,
	startsElsewhere,
	unprovenCommand,
	sdkMismatch,
}

// extensionChecks are about hooks, MCP servers, plugins, agents, imports, skills and the sandbox.
var extensionChecks = []Check{
	sandboxUnavailable,
	hooksDisabled,
	hookFailsOpen,
	hookBroken,
	mcpConfigIgnored,
	mcpServerUnavailable,
	mcpUnknownServer,
	pluginMissing,
	agentFrontmatter,
	importLeftOut,
	skillFrontmatter,
}

// opinions are about a configuration that works as it is written.
var opinions = []Check{
	trackedLocalSettings,
	settingsUnguarded,
	skillBroadGrant,
	skillNotAFence,
	proseOnlyRule,
}

// ForJob are the checks of the commands that prove a job, and ForAudit those of audit.
var (
	ForJob   = slices.Concat(settingsChecks, jobChecks, extensionChecks)
	ForAudit = slices.Concat(ForJob, opinions)
)

// Run runs the checks.
func Run(checks []Check, in *Input) []finding.Finding {
	var findings []finding.Finding
	for _, check := range checks {
		found := check.Find(in)
		for i := range found {
			found[i].ID = check.ID
		}
		findings = append(findings, found...)
	}
	Sort(findings)
	return withoutDoubles(findings)
}

// Sort puts errors first, and then goes by place.
func Sort(findings []finding.Finding) {
	order := []finding.Severity{finding.Error, finding.Warning, finding.Note}
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		if a.Severity != b.Severity {
			return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
		}
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// withoutDoubles keeps the first of the sorted findings at each place, and those of the same id that say more.
func withoutDoubles(findings []finding.Finding) []finding.Finding {
	type place struct {
		file         string
		line, column int
	}
	type said struct{ id, message string }
	first := map[place]said{}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		at := place{f.File, f.Line, f.Column}
		kept, isTaken := first[at]
		if !isTaken {
			first[at] = said{f.ID, f.Message}
		}
		return isTaken && f.Line > 0 && (kept.id != f.ID || kept.message == f.Message)
	})
}

// Kinds lists the ids of the checks.
func Kinds(checks []Check) []finding.Kind {
	var kinds []finding.Kind
	for _, check := range checks {
		kinds = append(kinds, finding.Kind{ID: check.ID, Doc: check.Doc})
	}
	return kinds
}

// withTally adds a count of the contents to a message, if there are any.
func withTally(message string, contents settings.Contents) string {
	tally := contents.Tally()
	if tally == "" {
		return message
	}
	return message + " (" + tally + ")"
}
