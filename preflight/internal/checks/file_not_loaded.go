package checks

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// FileNotLoadedID is the id of the findings that depend on where the job starts.
const FileNotLoadedID = "file-not-loaded"

var fileNotLoaded = Check{
	ID:  FileNotLoadedID,
	Doc: "The job starts where, or so that, Claude Code does not read the repository's settings",
	Find: func(in *Input) (found []finding.Finding) {
		for _, account := range in.Accounts {
			switch {
			case account.State == ledger.NotRead:
				found = append(found, findUnread(in, account.File)...)
			case account.Scope == settings.Project && !account.State.Lost():
				found = append(found, findLinkedFromAbove(in, account.File)...)
			}
		}
		return found
	},
}

func findUnread(in *Input, file *settings.File) []finding.Finding {
	f := finding.Finding{
		Severity: errorIf(in.Policy.LosesRestriction(file, file.Contents)), Location: file.Whole(), Subject: file.Name,
		Message: withTally("claude does not read this file", file.Contents),
	}
	switch {
	case file.Reach == settings.Above:
		origin := filepath.Dir(filepath.Dir(file.Path))
		hasOwnSettings := slices.ContainsFunc(in.Files, func(other *settings.File) bool {
			return other.Scope == settings.Project && other.Reach != settings.Above
		})
		losesGrants := !hasOwnSettings && in.Policy.LosesGrant(file.Contents)
		if losesGrants || slices.ContainsFunc(movedRules(in, file, origin), in.leavesOpen) {
			f.Severity = finding.Error
		}
		f.Why = "It reads .claude/settings.json in its start directory only."
		f.Cure = "Start the job in " + origin + "."
	case file.Reach == settings.Inherited:
		f.Why = "It reads the root's local settings only in a repository that the job's user owns."
		f.Cure = "Change the owner, or start the job in that directory."
	case file.Scope == settings.Project:
		f.Why = "The job's flags switch project settings off."
		f.Cure = "Add project to --setting-sources."
	default:
		return nil // To switch off personal settings is ordinary.
	}
	return []finding.Finding{f}
}

// findLinkedFromAbove finds settings that are a link to a parent directory's.
// They load, but their paths now start at the job's directory.
func findLinkedFromAbove(in *Input, file *settings.File) (found []finding.Finding) {
	target := source.Physical(file.Path)
	origin := filepath.Dir(filepath.Dir(target))
	isFromAbove := filepath.Base(filepath.Dir(target)) == ".claude" && slices.Contains(in.DirsToRoot()[1:], origin)
	if !isFromAbove {
		return nil
	}
	for _, meant := range movedRules(in, file, origin) {
		found = append(found, finding.Finding{
			Severity: errorIf(in.leavesOpen(meant)), Location: meant.Locate(), Subject: meant.Text,
			Message: "through the link, this rule names another path",
			Why:     "A path starts at the job's directory, wherever the file lies.",
			Cure:    "Start the job in " + origin + ".",
		})
	}
	return found
}

// movedRules returns the path rules that mean less in the job's directory than in origin, as they are meant there.
func movedRules(in *Input, file *settings.File, origin string) []*settings.Entry {
	var moved []*settings.Entry
	for _, entry := range file.Entries {
		meant := *entry
		meant.At = rule.Anchors{Home: in.Home, Source: origin, Start: origin}
		if !entry.IsPath() || in.Policy.IsCovered(&meant) {
			continue
		}
		// A name at any depth still matches all that lies in the job's own directory.
		isAtAnyDepth := strings.HasPrefix(meant.Glob(meant.At, meant.Restricts), origin+"/**")
		if !isAtAnyDepth || meant.Restricts && in.reaches(&meant) {
			moved = append(moved, &meant)
		}
	}
	return moved
}

// leavesOpen reports whether a restriction that is not in effect names something that the job can get at.
func (in *Input) leavesOpen(e *settings.Entry) bool {
	return e.Restricts && (source.Within(in.Dir, e.Glob(e.At, true)) || in.reaches(e))
}

// reaches reports whether the job may touch a rule's path outside its own directory.
func (in *Input) reaches(e *settings.Entry) bool {
	if in.Policy.Bypass {
		return true
	}
	dir := rule.LiteralDir(e.Glob(e.At, true))
	if in.Policy.OpensDirectory(dir) {
		return true
	}
	return slices.ContainsFunc([]string{e.Tool, rule.Format(e.Tool, "/"+e.Glob(e.At, true))}, func(text string) bool {
		return in.Policy.IsCovered(policy.NewEntry(&settings.File{}, settings.Allow, text))
	})
}
