package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"claude-preflight/cmd/claude-preflight/internal/render"
	"claude-preflight/preflight"
)

// deliver prints the report and returns the exit code.
func (c *call) deliver(report preflight.Report) int {
	if c.format == "" && os.Getenv("GITHUB_ACTIONS") == "true" {
		c.format = "github"
	}
	stream := os.Stdout
	if len(c.argv) > 0 || report.ExitCode == preflight.ExitUsage && c.format != "json" && c.format != "sarif" {
		stream = os.Stderr
	}
	style := render.Style{
		Quiet: c.quiet, Verbose: c.verbose, Version: version, Checkout: os.Getenv("GITHUB_WORKSPACE"),
		Colour: isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
	style.Host, _ = os.Hostname()

	out := bufio.NewWriterSize(stream, 64<<10)
	var err error
	switch c.format {
	case "json":
		err = render.JSON(out, report)
	case "sarif":
		err = render.SARIF(out, report, style)
	case "github":
		render.GitHub(out, report, style)
		complain(publishToGitHub(report))
	default:
		render.Text(out, report, style)
	}
	if c.sarifFile != "" {
		var sarif bytes.Buffer
		err = errors.Join(err, render.SARIF(&sarif, report, style), os.WriteFile(c.sarifFile, sarif.Bytes(), 0o644))
	}
	if err = errors.Join(err, out.Flush()); err != nil && report.OK {
		report.ExitCode = preflight.ExitUnverified
	}
	complain(err)
	return int(report.ExitCode)
}

// publishToGitHub writes the step's outputs, summary and JSON report, each if the runner offers a place for it.
func publishToGitHub(report preflight.Report) error {
	var reportPath string
	var saveErr error
	if dir := os.Getenv("RUNNER_TEMP"); dir != "" {
		reportPath, saveErr = saveReport(dir, report)
	}
	return errors.Join(saveErr,
		appendTo(os.Getenv("GITHUB_OUTPUT"), render.GitHubOutputs(report, reportPath)),
		appendTo(os.Getenv("GITHUB_STEP_SUMMARY"), render.Summary(report)))
}

func saveReport(dir string, report preflight.Report) (path string, err error) {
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

func complain(err error) {
	if err != nil {
		fmt.Fprintln(render.Safe(os.Stderr), "claude-preflight:", err)
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
