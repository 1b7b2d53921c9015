package dialog

import (
	"cmp"
	"context"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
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

// A dialog is shown unless the config holds one of its answers.
type dialog struct {
	finding.Finding
	answers []trustfile.Edit
}

// Find returns a finding for each dialog that the session would wait at.
// It is an error if nobody answers the session, and otherwise a note.
func (s Session) Find(ctx context.Context) ([]finding.Finding, error) {
	imports, err := s.imports(ctx)
	if err != nil {
		return nil, err
	}
	dialogs := slices.Concat(s.onboarding(), s.trust(), s.addedDirs(), s.faultySettings(), s.servers(ctx), imports,
		s.apiKey(), s.bypass(), s.modeOffer())

	var findings []finding.Finding
	for _, d := range dialogs {
		isAnswered, err := s.configHoldsAny(ctx, d.answers)
		if err != nil {
			return nil, err
		}
		if isAnswered {
			continue
		}
		d.ID = WouldPrompt.ID
		d.Severity = cmp.Or(d.Severity, finding.Error)
		if !s.Interactive {
			d.Severity = finding.Note
		}
		findings = append(findings, d.Finding)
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
func (s Session) configHoldsAny(ctx context.Context, values []trustfile.Edit) (bool, error) {
	if len(values) == 0 {
		return false, nil
	}
	lacking, err := s.Config.Needed(ctx, values)
	isHeld := func(value trustfile.Edit) bool { return !has(lacking, value) || has(s.Planned.Config, value) }
	return slices.ContainsFunc(values, isHeld), err
}

// has reports whether one of the edits is about the same value as this one.
func has(edits []trustfile.Edit, edit trustfile.Edit) bool {
	return slices.ContainsFunc(edits, func(e trustfile.Edit) bool {
		return slices.Equal(e.Path, edit.Path) && e.Item == edit.Item
	})
}

// command is the command line that writes the answers.
func (s Session) command(flags string) string {
	return "`claude-preflight trust --interactive" + flags + " " + shell.Quote(s.Dir) + "`"
}

// cure says how to give a consent.
func (s Session) cure(consent string) string {
	return "To consent, run " + s.command(" --accept "+consent) + "."
}

// cureInSettings is for a consent that is kept under this key in the user's settings, which may not reach the session.
func (s Session) cureInSettings(consent, key string) string {
	isDiscarded := func(a *ledger.Account) bool { return a.Scope == settings.User && a.State == ledger.Discarded }
	switch {
	case !s.Flags.Loads("user"):
		return "The job does not load the user's settings, where --accept " + consent + " keeps the consent. " +
			"Set " + key + " in claude's --settings."
	case slices.ContainsFunc(s.Accounts, isDiscarded):
		return "First mend the user's settings, which keep this consent and which claude discards. " + s.cure(consent)
	}
	return s.cure(consent)
}
