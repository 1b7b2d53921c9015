package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"claude-preflight/cmd/claude-preflight/internal/render"
	"claude-preflight/preflight"
)

// deliver prints the report and returns the exit code.
func (a *app) deliver(report preflight.Report) preflight.ExitCode {
	format := a.Format
	if format == "" && a.env.get("GITHUB_ACTIONS") == "true" {
		format = "github"
	}
	stream := a.streamFor(report, format)
	style := a.styleFor(stream)

	// The file comes first, so that the report can tell of its failure.
	if err := a.saveSARIF(report, style); err != nil {
		report = a.failed(report, err)
	}

	out := bufio.NewWriterSize(stream, 64<<10)
	var err error
	switch format {
	case "json":
		err = render.JSON(out, report)
	case "sarif":
		err = render.SARIF(out, report, style)
	case "github":
		render.GitHub(out, report, style)
		a.complain(a.publishToGitHub(report))
	default:
		render.Text(out, report, style)
	}
	err = errors.Join(err, out.Flush())
	if err != nil {
		report = a.failed(report, fmt.Errorf("cannot print the report: %w", err))
	}
	return report.ExitCode
}

// failed tells of output that could not be written, and takes back a pass. An earlier failure keeps its code.
func (a *app) failed(report preflight.Report, err error) preflight.Report {
	a.complain(err)
	report.Error = cmp.Or(report.Error, err.Error())
	if !report.OK {
		return report
	}
	report.OK = false
	report.ExitCode = preflight.ExitUnverified
	for _, w := range report.Workspaces {
		w.OK = false
	}
	return report
}

// streamFor leaves stdout to CMD, and keeps a usage error in words off it.
func (a *app) streamFor(report preflight.Report, format string) io.Writer {
	isDocument := format == "json" || format == "sarif"
	if len(a.jobCommand) > 0 || render.IsOnlyUsage(report) && !isDocument {
		return a.Err
	}
	return a.Out
}

func (a *app) styleFor(stream io.Writer) render.Style {
	host, _ := os.Hostname() // It only labels a failure.
	return render.Style{
		Quiet:    a.Quiet,
		Verbose:  a.Verbose,
		Colour:   isTerminal(stream) && a.env.get("NO_COLOR") == "" && a.env.get("TERM") != "dumb",
		Host:     host,
		Version:  ourVersion(),
		Checkout: a.env.get("GITHUB_WORKSPACE"),
	}
}

func (a *app) saveSARIF(report preflight.Report, style render.Style) error {
	if a.SarifFile == "" {
		return nil
	}
	var sarif bytes.Buffer
	if err := render.SARIF(&sarif, report, style); err != nil {
		return err
	}
	if err := os.WriteFile(a.SarifFile, sarif.Bytes(), 0o644); err != nil {
		return fmt.Errorf("cannot write --sarif-file: %w; name a file in a folder that exists and is writable", err)
	}
	return nil
}

// publishToGitHub writes the step's outputs, summary and JSON report, each if the runner offers a place for it.
func (a *app) publishToGitHub(report preflight.Report) error {
	reportPath, err := saveReport(a.env.get("RUNNER_TEMP"), report)
	return errors.Join(err,
		appendTo(a.env.get("GITHUB_OUTPUT"), render.GitHubOutputs(report, reportPath)),
		appendTo(a.env.get("GITHUB_STEP_SUMMARY"), render.Summary(report)))
}

func saveReport(dir string, report preflight.Report) (path string, err error) {
	if dir == "" {
		return "", nil
	}
	file, err := os.CreateTemp(dir, "claude-preflight-*.json")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(render.JSON(file, report), file.Close())
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return errors.Join(err, file.Close())
}
