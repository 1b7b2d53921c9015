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
		RuleID       string             `json:"ruleId"`
		Level        finding.Severity   `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations"`
		Fingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitzero"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind string `json:"kind"`
	}
)

// In a SARIF message, brackets would make a link.
var escapeSARIF = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// SARIF writes the findings as SARIF 2.1.0.
func SARIF(out io.Writer, report preflight.Report, style Style) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints"}
	run.Tool.Driver = sarifDriver{Name: "claude-preflight", Version: style.Version}
	for _, kind := range preflight.Kinds() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{kind.ID, sarifText{kind.Doc}})
	}
	invocation := sarifInvocation{ExecutionSuccessful: report.Error == "", ExitCode: report.ExitCode}
	if report.Error != "" {
		invocation.Notifications = []sarifNotification{{finding.Error, sarifText{escapeSARIF.Replace(report.Error)}}}
	}
	run.Invocations = []sarifInvocation{invocation}

	repeats := map[string]int{}
	for _, w := range report.Workspaces {
		for _, f := range w.Findings {
			run.Results = append(run.Results, sarifResultOf(w, f, repeats))
		}
	}
	return writeJSON(out, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifResultOf(w *preflight.Workspace, f finding.Finding, repeats map[string]int) sarifResult {
	message := f.Message + ". " + f.Fix
	// Code scanning takes only results with a place in the repository.
	if f.File == "" || filepath.IsAbs(f.File) {
		message = strings.TrimPrefix(place(f.Location)+": ", ": ") + message
		f.Location = finding.Location{}
		f.File, _ = filepath.Rel(w.Root, filepath.Join(w.Dir, ".claude", "settings.json"))
	}
	var at sarifLocation
	at.Physical.Artifact.URI = (&url.URL{Path: f.File}).String()
	at.Physical.Region.StartLine, at.Physical.Region.StartColumn = max(f.Line, 1), f.Column

	// No line number goes in, so that a finding stays the same one when its rule moves.
	identity := f.ID + "\x00" + f.File + "\x00" + f.Subject
	repeats[identity]++
	result := sarifResult{
		RuleID: f.ID, Level: f.Severity, Message: sarifText{escapeSARIF.Replace(message)}, Locations: []sarifLocation{at},
		Fingerprints: map[string]string{"claudePreflight/v1": fmt.Sprintf("%.16x:%d", sha256.Sum256([]byte(identity)), repeats[identity])},
	}
	if f.Waived {
		result.Suppressions = []sarifSuppression{{"external"}}
	}
	return result
}
