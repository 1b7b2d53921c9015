package render

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"claude-preflight/preflight"
	"claude-preflight/preflight/finding"
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		ExitCode            preflight.ExitCode  `json:"exitCode"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   finding.Severity `json:"level"`
		Message sarifText        `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		Level        finding.Severity  `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
		EndLine     int `json:"endLine,omitzero"`
		EndColumn   int `json:"endColumn,omitzero"`
	}
)

// In a SARIF message, brackets would make a link.
var escapeSARIF = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// SARIF writes the findings as SARIF 2.1.0. It leaves out the waived ones, as code scanning ignores suppressions.
func SARIF(out io.Writer, report preflight.Report, style Style) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Invocations: []sarifInvocation{sarifInvocationOf(report)}}
	run.Tool.Driver = sarifDriver{Name: "claude-preflight", Version: style.Version}
	for _, kind := range preflight.Kinds() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRuleOf(kind))
	}
	repeats := map[string]int{}
	for _, w := range report.Workspaces {
		for _, f := range w.Findings {
			if !f.Waived {
				run.Results = append(run.Results, sarifResultOf(w, f, style, repeats))
			}
		}
	}
	return writeJSON(out, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifRuleOf(kind finding.Kind) sarifRule {
	help := fmt.Sprintf("%s. The alert's message has the cause and the cure, and docs/checks.md in claude-preflight "+
		"leads to an example. To accept the finding, pass --ignore %s, or --ignore %[2]s:SUBJECT for one instance.",
		kind.Doc, kind.ID)
	return sarifRule{kind.ID, sarifText{kind.Doc}, sarifText{kind.Doc + "."}, sarifText{help}}
}

func sarifInvocationOf(report preflight.Report) sarifInvocation {
	invocation := sarifInvocation{ExecutionSuccessful: report.Error == "", ExitCode: report.ExitCode}
	if report.Error != "" {
		invocation.Notifications = []sarifNotification{{finding.Error, sarifText{escapeSARIF.Replace(report.Error)}}}
	}
	return invocation
}

func sarifResultOf(w *preflight.Workspace, f finding.Finding, style Style, repeats map[string]int) sarifResult {
	message := f.Message + ". " + f.Fix
	// Code scanning takes only results with a place in the repository.
	if !isInRepository(f.Location) {
		message = atPlace(f.Location, message)
		f.Location = finding.Location{File: settingsFileOf(w)}
	}
	var at sarifLocation
	at.Physical.Artifact.URI = (&url.URL{Path: style.pathOnGitHub(w, f.File)}).String()
	at.Physical.Region = sarifRegion{max(f.Line, 1), f.Column, f.EndLine, f.EndColumn}

	// No line number goes in, so that a finding stays the same one when its rule moves.
	identity := f.ID + "\x00" + f.File + "\x00" + f.Subject
	repeats[identity]++
	fingerprint := fmt.Sprintf("%.16x:%d", sha256.Sum256([]byte(identity)), repeats[identity])
	return sarifResult{
		RuleID:       f.ID,
		Level:        f.Severity,
		Message:      sarifText{escapeSARIF.Replace(message)},
		Locations:    []sarifLocation{at},
		Fingerprints: map[string]string{"claudePreflight/v1": fingerprint},
	}
}

// settingsFileOf names the workspace's settings from its root. A job's output file has no root.
func settingsFileOf(w *preflight.Workspace) string {
	dir, err := filepath.Rel(w.Root, w.Dir)
	if err != nil || w.Root == "" {
		dir = "."
	}
	return filepath.Join(dir, ".claude", "settings.json")
}
