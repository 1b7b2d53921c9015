package ledger

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

const (
	untrustedReason = "the workspace is not trusted"
	unlistedReason  = "claude did not load it"
)

// judgeRows accounts for the entries of a file that claude accepts.
func (t *trial) judgeRows(ctx context.Context, a *Account) {
	removed := map[probe.Group]map[string]bool{}
	for group, rules := range t.Said.Log.Removed {
		removed[group] = setOf(rules, func(text string) string { return rule.Parse(text).Key() })
	}
	directories := setOf(t.Said.Log.Directories, source.Physical)
	distrusted := map[settings.List]bool{settings.Allow: t.distrusts(a, settings.Allow), settings.Directory: t.distrusts(a, settings.Directory)}

	var unexplained []*Row
	for _, row := range a.Rows {
		switch {
		case t.listed[row] && removed[groupOf(row)][row.Key()]:
			row.Fate, row.Reason = Removed, "auto mode drops allow rules this broad"
		case t.listed[row]:
			row.Fate = Loaded
		case distrusted[row.List]:
			row.Fate, row.Reason = Untrusted, untrustedReason
		case row.List == settings.Directory:
			row.Fate, row.Reason = t.directoryFate(row, directories)
		case a.Reach == settings.Arguments:
			row.Reason = "claude does not list the rules in its flags"
		case !row.Node.Is(jsontree.String):
			row.Fate, row.Reason = Skipped, "it is not a string"
		default:
			row.Fate, row.Reason = Skipped, unlistedReason
			if !row.malformed() {
				unexplained = append(unexplained, row)
			}
		}
	}
	if t.rulesOnly && a.Scope != settings.Managed {
		a.override()
		unexplained = nil
	}
	if len(unexplained) > 0 || hasOddHooks(a.File) {
		t.explain(ctx, a, unexplained)
	}
}

func setOf(items []string, key func(string) string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[key(item)] = true
	}
	return set
}

func (t *trial) directoryFate(row *Row, listed map[string]bool) (Fate, string) {
	path := source.Physical(row.DirectoryPath())
	if info, err := os.Stat(path); err == nil && info.IsDir() && row.Text != "" && source.Within(t.project.Dir, path) {
		return Loaded, "it lies inside the working directory"
	}
	if listed[path] {
		return Loaded, ""
	}
	return Skipped, unlistedReason
}

// explain asks the doctor about the hooks, and about rules that look right and were not listed.
func (t *trial) explain(ctx context.Context, a *Account, rows []*Row) {
	var err error
	if a.Complaints, err = t.claude.diagnose(ctx, a.File); err != nil {
		return
	}
	reasons := map[string]string{}
	for _, complaint := range a.Complaints {
		if quoted, reason, ok := strings.Cut(complaint.Message, `" was skipped: `); ok {
			reasons[strings.TrimPrefix(quoted, `Invalid permission rule "`)] = reason
		}
	}
	noAllowLoaded := !slices.ContainsFunc(a.Rows, func(row *Row) bool { return row.List == settings.Allow && t.listed[row] })
	for _, row := range rows {
		if reason := reasons[row.Text]; reason != "" {
			row.Reason = reason
		} else if row.List == settings.Allow && a.Scope.InRepository() && noAllowLoaded && len(a.Complaints) == 0 && t.strangers[groupOf(row)] == 0 {
			// Valid grants that vanish together are held back, even if claude no longer says so.
			row.Fate, row.Reason = Untrusted, untrustedReason
		}
	}
}

// settleStrangers credits the listed rules that we could not pair to the declared ones that are left.
func (t *trial) settleStrangers() error {
	left := map[probe.Group][]*Row{}
	for _, account := range t.Accounts {
		for _, row := range account.Rows {
			if row.Reason == unlistedReason && !row.malformed() && t.strangers[groupOf(row)] > 0 {
				left[groupOf(row)] = append(left[groupOf(row)], row)
			}
		}
	}
	for group, rows := range left {
		fate, reason := Loaded, "claude lists it under another spelling"
		if group.Source == probe.Policy {
			fate, reason = Unverified, "claude lists managed rules from another source"
		} else if len(rows) > t.strangers[group] {
			return fmt.Errorf("claude lists %d of the %d %s rules from %s on under other spellings, and does not say which it skipped; "+
				"run `claude doctor` in this directory", t.strangers[group], len(rows), group.List, rows[0].Where())
		}
		for _, row := range rows {
			row.Fate, row.Reason = fate, reason
		}
	}
	return nil
}
