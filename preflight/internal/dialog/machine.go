package dialog

import (
	"context"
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

const bypassMode = "bypassPermissions"

func (s Session) onboarding(ctx context.Context) ([]finding.Finding, error) {
	if s.Getenv("IS_DEMO") != "" {
		return nil, nil
	}
	return s.unlessAnswered(ctx, []trustfile.Edit{setTrue(claudecode.OnboardedKey)}, finding.Finding{
		Subject: "onboarding", Message: "claude would wait at its first-run questions",
		Cure: "Run " + s.command("") + ".",
	})
}

func (s Session) modeOffer(ctx context.Context) ([]finding.Finding, error) {
	file, node := s.Setting("permissions.defaultMode")
	isOffered := file != nil && file.Scope == settings.User && node.Str() != "auto"
	if !isOffered || !s.Version.Has(claudecode.ModeOffer) {
		return nil, nil
	}
	return s.unlessAnswered(ctx, []trustfile.Edit{setTrue(claudecode.ModeOfferSeenKey)}, finding.Finding{
		Location: file.Locate(node.Span), Subject: "mode-offer",
		Message: "claude would offer to make auto mode the default instead",
		Cure:    "To decline, run " + s.command("") + ".",
	})
}

func (s Session) trust(ctx context.Context) ([]finding.Finding, error) {
	return s.unlessAnswered(ctx, trustOf(s.Workspace), finding.Finding{
		Subject: "trust", Message: "claude would ask whether to trust this folder",
		Cure: "Run " + s.command("") + ".",
	})
}

// trustOf returns each value that spares a place the trust dialog. Outside a checkout a parent's trust does.
func trustOf(place trustfile.Workspace) []trustfile.Edit {
	keys := slices.Clone(place.Keys)
	_, err := os.Stat(filepath.Join(place.Root, ".git"))
	for dir := place.Root; err != nil && dir != "/"; {
		dir = filepath.Dir(dir)
		keys = append(keys, dir)
	}
	return trustfile.TrustEdits(keys, true)
}

func (s Session) addedDirs(ctx context.Context) (findings []finding.Finding, err error) {
	if !s.Version.Has(claudecode.AddDirDialog) {
		return nil, nil
	}
	for _, dir := range s.Flags.AddDirs {
		place, err := trustfile.Resolve(shell.Call{Dir: s.Dir}.Path(dir))
		if err != nil || source.Within(s.Dir, place.Dir) {
			continue
		}
		found, err := s.unlessAnswered(ctx, trustOf(place), finding.Finding{
			Subject: "add-dir:" + dir, Message: "claude would ask whether to trust " + place.Dir + ", which --add-dir names",
			Cure: "To trust it, run `claude-preflight trust " + shell.Quote(place.Dir) + "`.",
		})
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

func (s Session) bypass(ctx context.Context) ([]finding.Finding, error) {
	mode := s.Mode()
	if mode.Name != bypassMode && !s.Flags.AllowsBypass {
		return nil, nil
	}
	isAccepted, err := s.acceptsBypass(ctx)
	if isAccepted || err != nil {
		return nil, err
	}
	f := finding.Finding{
		Subject: Bypass, Message: "claude would wait at its warning about bypass mode",
		Why:  bypassStartsServers,
		Cure: s.cure(Bypass),
	}
	if mode.Name == bypassMode && mode.File != nil {
		f.Location = mode.File.Locate(mode.Node.Span)
	}
	return []finding.Finding{f}, nil
}

func (s Session) acceptsBypass(ctx context.Context) (bool, error) {
	if s.settingsAcceptBypass() {
		return true, nil
	}
	return s.configHoldsAny(ctx, setTrue(claudecode.OldBypassAcceptedKey))
}

// settingsAcceptBypass takes the word of any file but the project's, even if a stronger one says otherwise.
func (s Session) settingsAcceptBypass() bool {
	for _, account := range s.Loaded() {
		if account.Scope != settings.Project && account.At(claudecode.BypassAcceptedKey).Is(jsontree.True) {
			return true
		}
	}
	isBypass := func(e trustfile.Edit) bool { return e.Path[0] == claudecode.BypassAcceptedKey }
	return s.Flags.Loads("user") && slices.ContainsFunc(s.Planned.Settings, isBypass)
}
