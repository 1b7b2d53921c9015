// Package ledger accounts for every declared rule: in effect, or dropped and why.
//
// [Reconcile] is a pure function of the files and the evidence. [Prove] gathers that evidence.
package ledger

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// State is what became of a rule, or of a whole file.
type State int

// The states. All from Discarded on are losses.
const (
	Unverified State = iota
	Loaded
	Discarded  // claude rejected the file
	NotRead    // claude does not look at the file
	Untrusted  // held back until the workspace is trusted
	Overridden // by managed policy
	Skipped    // claude rejected this one entry
	Removed    // by auto mode
)

// Lost reports whether the state is a loss.
func (s State) Lost() bool { return s >= Discarded }

// Row is the account of one entry.
type Row struct {
	*settings.Entry
	State State
	// Reason is for people to read.
	Reason string
	// UnknownTool is true if claude warned that it has no tool of this name.
	UnknownTool bool
	// Refused is true if claude said that it ignores this rule from the job's flags.
	Refused bool
}

// Account is the account of one file.
type Account struct {
	*settings.File
	State State
	Rows  []*Row
	// Rejection is why the file was discarded.
	Rejection *Rejection
	// Complaints are what claude's doctor said, if it was asked.
	Complaints []probe.Complaint
}

// Ledger has an account for each of a project's files, in their order.
type Ledger struct {
	Accounts []*Account
	// Said is nil unless claude was probed.
	Said *Said
	// Ignored are its "Ignoring" lines, each once.
	Ignored []Line
}

// Proof is a ledger that rests on claude's answers.
type Proof struct {
	*Ledger
	// IgnoredLines are the "Ignoring" lines as claude printed them.
	IgnoredLines []string
	// Warnings are its other lines, each once.
	Warnings []Line
}

// Said is what [probe.Log] gives away about the permission mode and the job's variables.
type Said struct {
	StartedInAuto, RefusedBypass bool
	ConfigVariables              []string
}

func open(files []*settings.File) *Ledger {
	l := &Ledger{}
	for _, file := range files {
		account := &Account{File: file, Rows: make([]*Row, len(file.Entries))}
		for i, entry := range file.Entries {
			account.Rows[i] = &Row{Entry: entry}
		}
		l.Accounts = append(l.Accounts, account)
	}
	return l
}

// Assume draws up the ledger from the files alone. What is not certainly lost is unverified.
func Assume(files []*settings.File) *Ledger {
	l := open(files)
	isRulesOnly := rulesOnlySetting(files).Is(jsontree.True)
	for _, account := range l.Accounts {
		rejection := Reject(account.File)
		switch {
		case account.Unread():
			account.markNotRead()
		case rejection != nil:
			account.markDiscarded(rejection)
		case isRulesOnly:
			account.markOverridden()
		}
	}
	return l
}

// Flawless is the ledger that a probe gives if claude loads every rule.
// It is no evidence: use it only to get ahead with work that counts if the probe's ledger is [Ledger.Equal] to it.
func Flawless(files []*settings.File) *Ledger {
	l := open(files)
	l.Said = &Said{}
	for _, account := range l.Accounts {
		account.State = Loaded
		for _, row := range account.Rows {
			row.State = Loaded
		}
	}
	return l
}

// Equal reports whether two ledgers of the same files agree in everything.
func (l *Ledger) Equal(other *Ledger) bool { return reflect.DeepEqual(l, other) }

// CheckLimits fails if claude may load a file that is too complex for us to read.
func CheckLimits(files []*settings.File) error {
	for _, file := range files {
		mayLoad := !file.Unread() && len(file.Raw) <= claudecode.MaxSettingsSize
		if mayLoad && errors.Is(file.Broken, jsontree.ErrTooComplex) {
			return fmt.Errorf("cannot judge %s: %w; simplify it", file.Name, file.Broken)
		}
	}
	return nil
}

func rulesOnlySetting(files []*settings.File) *jsontree.Node {
	for _, file := range slices.Backward(files) {
		node := file.At(claudecode.RulesOnlyKey)
		if node != nil && file.Scope == settings.Managed && file.Broken == nil {
			return node
		}
	}
	return nil
}

func (a *Account) markNotRead() {
	a.State = NotRead
	for _, row := range a.Rows {
		row.mark(NotRead, "its file is not read")
	}
}

func (a *Account) markDiscarded(rejection *Rejection) {
	a.State = Discarded
	a.Rejection = rejection
	for _, row := range a.Rows {
		row.mark(Discarded, "its file is discarded")
	}
}

func (a *Account) markOverridden() {
	for _, row := range a.Rows {
		if a.Scope != settings.Managed && row.List != settings.Directory {
			row.mark(Overridden, "managed policy allows only its own rules")
		}
	}
}

func (r *Row) mark(state State, reason string) {
	r.State = state
	r.Reason = reason
}

// Loads reports whether the file is not known to be lost.
func (l *Ledger) Loads(file *settings.File) bool {
	return slices.ContainsFunc(l.Accounts, func(a *Account) bool { return a.File == file && !a.State.Lost() })
}

// Loaded returns the accounts of the files that are not known to be lost, the weakest first.
func (l *Ledger) Loaded() []*Account {
	return slices.DeleteFunc(slices.Clone(l.Accounts), func(a *Account) bool { return a.State.Lost() })
}

// Rows returns the rows of those files.
func (l *Ledger) Rows() []*Row {
	var rows []*Row
	for _, account := range l.Loaded() {
		rows = append(rows, account.Rows...)
	}
	return rows
}
