package dialog

import (
	"cmp"
	"context"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// WouldPrompt is the finding for a dialog.
var WouldPrompt = finding.Kind{ID: "would-prompt", Doc: "A terminal session would wait at a dialog"}

// Session is a terminal session that is about to start.
type Session struct {
	*checks.Input
	// Planned counts as written, for a dry run.
	Planned Edits
}

// Find returns a finding for each dialog that the session would wait at.
// It is an error if nobody answers the session, and otherwise a note.
func (s Session) Find(ctx context.Context) ([]finding.Finding, error) {
	var findings []finding.Finding
	for _, find := range []func(context.Context) ([]finding.Finding, error){
		s.onboarding, s.trust, s.addedDirs, s.faultySettings, s.servers, s.imports, s.apiKey, s.bypass, s.modeOffer,
	} {
		found, err := find(ctx)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	for i := range findings {
		findings[i].ID = WouldPrompt.ID
		findings[i].Severity = cmp.Or(findings[i].Severity, finding.Error)
		if !s.Interactive {
			findings[i].Severity = finding.Note
		}
	}
	return findings, nil
}

// ForProbe describes the session to the probe, with nothing in it that could run the repository's code.
func (s Session) ForProbe() (probe.Terminal, error) {
	masked, err := s.RepositoryVariables()
	terminal := probe.Terminal{
		Dir: s.Dir, Config: s.Config.Path, APIKey: keyInUse(s.Project).value, Masked: masked,
		AllowsBypass: s.Flags.AllowsBypass, BypassAccepted: s.settingsAcceptBypass(),
	}
	mode := s.Mode()
	if mode.File != nil && mode.File.Scope == settings.User {
		terminal.UserMode = mode.Name
	} else if mode.File != nil || s.Flags.PermissionMode != "" {
		terminal.Mode = mode.Name
	}
	return terminal, err
}

// configHoldsAny reports whether the config has one of the values already, or will have.
func (s Session) configHoldsAny(ctx context.Context, values ...trustfile.Edit) (bool, error) {
	distinct := map[string]bool{}
	for _, e := range values {
		distinct[identity(e)] = true
	}
	isPlanned := func(e trustfile.Edit) bool { return distinct[identity(e)] }
	lacking, err := s.Config.Needed(ctx, values)
	return len(lacking) < len(distinct) || slices.ContainsFunc(s.Planned.Config, isPlanned), err
}

func identity(e trustfile.Edit) string { return e.String() + jsontree.Quote(e.Item) }

// unlessAnswered returns the findings, unless the config holds one of the answers.
func (s Session) unlessAnswered(ctx context.Context, answers []trustfile.Edit, findings ...finding.Finding) (
	[]finding.Finding, error,
) {
	isAnswered, err := s.configHoldsAny(ctx, answers...)
	if isAnswered || err != nil {
		return nil, err
	}
	return findings, nil
}

// command is the command line that writes the answers, with the consent if one is needed.
func (s Session) command(consent string) string {
	flags := "--interactive"
	if consent != "" {
		flags += " --accept " + consent
	}
	return "`claude-preflight trust " + flags + " " + shell.Quote(s.Dir) + "`"
}

// cure says how to give a consent. Some are kept in the user's settings, which may not reach the session.
func (s Session) cure(consent string) string {
	cure := "To consent, run " + s.command(consent) + "."
	key, isSetting := consentSettings[consent]
	isDiscarded := func(a *ledger.Account) bool { return a.Scope == settings.User && a.State == ledger.Discarded }
	switch {
	case isSetting && !s.Flags.Loads("user"):
		return "The job does not load the user's settings, where --accept " + consent + " keeps the consent. " +
			"Set " + key + " in claude's --settings."
	case isSetting && slices.ContainsFunc(s.Accounts, isDiscarded):
		return "First mend the user's settings, which keep this consent and which claude discards. " + cure
	}
	return cure
}

var consentSettings = map[string]string{MCP: claudecode.ApprovedServersKey, Bypass: claudecode.BypassAcceptedKey}
