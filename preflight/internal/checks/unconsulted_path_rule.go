package checks

import (
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

var unconsultedPathRule = Check{
	ID:  "unconsulted-path-rule",
	Doc: "A path rule is for a tool other than Edit and Read",
	Judge: func(_ *Pass, e *settings.Entry) *defect {
		tool := e.ConsultedAs()
		if tool == "" {
			return nil
		}
		return dead("Claude Code checks paths against Edit and Read rules only.", rule.Format(tool, e.RawSpec))
	},
}
