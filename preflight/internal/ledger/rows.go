package ledger

import (
	"errors"
	"fmt"
	"slices"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

const (
	untrustedReason = "the workspace is not trusted"
	unlistedReason  = "claude did not load it"
)

// settleRows accounts for the entries of a file that claude accepts.
func (r *reading) settleRows(a *Account) error {
	a.State = Loaded
	removed := r.removedRules()
	distrusted := map[settings.List]bool{}
	for _, list := range settings.Lists {
		distrusted[list] = r.distrusts(a, list)
	}

	var unlisted []*Row
	for _, row := range a.Rows {
		switch {
		case r.listed[row] && removed[groupedRule{groupOf(row), row.Key()}]:
			row.mark(Removed, "auto mode drops allow rules this broad")
		case r.listed[row]:
			row.mark(Loaded, "")
		case distrusted[row.List]:
			row.mark(Untrusted, untrustedReason)
		case row.List == settings.Directory:
			r.settleDirectory(row)
		case a.Reach == settings.Arguments:
			row.mark(Unverified, "claude does not list the rules in its flags")
		case !row.Node.Is(jsontree.String):
			row.mark(Skipped, "it is not a string")
		case row.IsMalformed():
			row.mark(Skipped, unlistedReason)
		default:
			row.mark(Skipped, unlistedReason)
			unlisted = append(unlisted, row)
		}
	}
	if r.isRulesOnly && a.Scope != settings.Managed {
		a.markOverridden()
		unlisted = nil
	}
	if len(unlisted) == 0 && !hasOddHooks(a.File) {
		return nil
	}
	return r.consultDoctor(a, unlisted)
}

type groupedRule struct {
	group probe.Group
	key   string
}

func (r *reading) removedRules() map[groupedRule]bool {
	removed := map[groupedRule]bool{}
	for group, rules := range r.Probe.Log.Removed {
		for _, text := range rules {
			removed[groupedRule{group, rule.Parse(text).Key()}] = true
		}
	}
	return removed
}

func (r *reading) settleDirectory(row *Row) {
	directory := r.Directories[row.Entry]
	switch {
	case directory.Inside:
		row.mark(Loaded, "it lies inside the working directory")
	case directory.Listed:
		row.mark(Loaded, "")
	default:
		row.mark(Skipped, unlistedReason)
	}
}

// consultDoctor asks about the hooks, which the log does not list, and about rules that look right and are not there.
func (r *reading) consultDoctor(a *Account, unlisted []*Row) error {
	answer := r.answer(Question{File: a.File, Doctor: true})
	if errors.Is(answer.Err, errUnasked) {
		return answer.Err
	}
	// For a missing rule the log is the evidence. For these two there is only the doctor.
	mayBeHeldBack := r.haveGrantsVanished(a, unlisted)
	if answer.Err != nil && (mayBeHeldBack || hasOddHooks(a.File)) {
		return fmt.Errorf("only `claude doctor` can tell what loads of %s: %w", a.Name, answer.Err)
	}

	a.Complaints = answer.Complaints
	problems := map[string]string{}
	for _, complaint := range a.Complaints {
		problems[complaint.Rule] = complaint.Problem
	}
	for _, row := range unlisted {
		switch {
		case problems[row.Text] != "":
			row.mark(Skipped, problems[row.Text])
		case row.List == settings.Allow && mayBeHeldBack && len(a.Complaints) == 0:
			// Valid grants that vanish together are held back, even if claude no longer says so.
			row.mark(Untrusted, untrustedReason)
		default:
			r.unlisted = append(r.unlisted, row)
		}
	}
	return nil
}

// haveGrantsVanished reports whether a repository's file has allow rules that look right, and the log has none.
func (r *reading) haveGrantsVanished(a *Account, unlisted []*Row) bool {
	isAllow := func(row *Row) bool { return row.List == settings.Allow }
	isListedAllow := func(row *Row) bool { return isAllow(row) && r.listed[row] }
	group := probe.Group{Source: sources[a.Scope], List: string(settings.Allow)}
	return a.Scope.InRepository() && slices.ContainsFunc(unlisted, isAllow) &&
		!slices.ContainsFunc(a.Rows, isListedAllow) && r.unpaired[group] == 0
}

// settleRespelt credits the listed rules that we could not pair to the declared ones that are left.
func (r *reading) settleRespelt() error {
	left := map[probe.Group][]*Row{}
	for _, row := range r.unlisted {
		if r.unpaired[groupOf(row)] > 0 {
			left[groupOf(row)] = append(left[groupOf(row)], row)
		}
	}
	for group, rows := range left {
		if group.Source != probe.Policy && len(rows) > r.unpaired[group] {
			return fmt.Errorf("claude lists %d of the %d %s rules from %s on under other spellings, "+
				"and does not say which it skipped; run `claude doctor` in this directory",
				r.unpaired[group], len(rows), group.List, rows[0].Where())
		}
		for _, row := range rows {
			if group.Source == probe.Policy {
				row.mark(Unverified, "claude lists managed rules from another source")
			} else {
				row.mark(Loaded, "claude lists it under another spelling")
			}
		}
	}
	return nil
}
