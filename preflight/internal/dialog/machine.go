package dialog

import (
	"os"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/trustfile"
)

func (s Session) onboarding() []dialog {
	if s.Getenv("IS_DEMO") != "" {
		return nil
	}
	f := finding.Finding{
		Subject: "onboarding", Message: "claude would wait at its first-run questions",
		Cure: "Run " + s.command("") + ".",
	}
	return []dialog{{f, []trustfile.Edit{setTrue(claudecode.OnboardedKey)}}}
}

func (s Session) modeOffer() []dialog {
	file, node := s.Setting(claudecode.ModeKey)
	isOffered := file != nil && file.Scope == settings.User && node.Str() != claudecode.AutoMode
	if !isOffered || !s.Version.Has(claudecode.ModeOffer) {
		return nil
	}
	f := finding.Finding{
		Location: file.Locate(node.Span), Subject: "mode-offer",
		Message: "claude would offer to make auto mode the default instead",
		Cure:    "To decline, run " + s.command("") + ".",
	}
	return []dialog{{f, []trustfile.Edit{setTrue(claudecode.ModeOfferSeenKey)}}}
}

func (s Session) trust() []dialog {
	f := finding.Finding{
		Subject: "trust", Message: "claude would ask whether to trust this folder",
		Cure: "Run " + s.command("") + ".",
	}
	return []dialog{{f, trustOf(s.Workspace)}}
}

// trustOf returns each value that spares a place the trust dialog. Outside a checkout a parent's trust does.
func trustOf(place trustfile.Workspace) []trustfile.Edit {
	keys := slices.Clone(place.Keys)
	_, err := os.Stat(filepath.Join(place.Root, ".git"))
	isCheckout := err == nil
	for dir := place.Root; !isCheckout && dir != "/"; {
		dir = filepath.Dir(dir)
		keys = append(keys, dir)
	}
	return trustfile.TrustEdits(keys, true)
}

func (s Session) addedDirs() (dialogs []dialog) {
	if !s.Version.Has(claudecode.AddDirDialog) {
		return nil
	}
	for _, dir := range s.Flags.AddDirs {
		place, err := trustfile.Resolve(source.Resolve(s.Dir, dir))
		if err != nil || source.Within(s.Dir, place.Dir) {
			continue
		}
		f := finding.Finding{
			Subject: "add-dir:" + dir, Message: "claude would ask whether to trust " + place.Dir + ", which --add-dir names",
			Cure: "To trust it, run `claude-preflight trust " + shell.Quote(place.Dir) + "`.",
		}
		dialogs = append(dialogs, dialog{f, trustOf(place)})
	}
	return dialogs
}

func (s Session) bypass() []dialog {
	mode := s.Mode()
	isOffered := mode.Name == claudecode.BypassMode || s.Flags.AllowsBypass
	if !isOffered || s.settingsAcceptBypass() {
		return nil
	}
	f := finding.Finding{
		Subject: Bypass, Message: "claude would wait at its warning about bypass mode",
		Why: bypassStartsServers, Cure: s.cureInSettings(Bypass, claudecode.BypassAcceptedKey),
	}
	if mode.Name == claudecode.BypassMode && mode.File != nil {
		f.Location = mode.File.Locate(mode.Node.Span)
	}
	return []dialog{{f, []trustfile.Edit{setTrue(claudecode.OldBypassAcceptedKey)}}}
}

// settingsAcceptBypass takes the word of any file but the project's, even if a stronger one says otherwise.
func (s Session) settingsAcceptBypass() bool {
	for _, account := range s.Loaded() {
		if account.Scope != settings.Project && account.At(claudecode.BypassAcceptedKey).Is(jsontree.True) {
			return true
		}
	}
	return s.Flags.Loads("user") && has(s.Planned.Settings, setTrue(claudecode.BypassAcceptedKey))
}
