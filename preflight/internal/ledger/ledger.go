// Package ledger accounts for every declared rule: in effect, or dropped and why.
package ledger

import (
	"errors"
	"fmt"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// Fate is what became of a rule, or of a whole file.
type Fate int

// The fates. All from Discarded on are losses.
const (
	Unverified Fate = iota
	Loaded
	Discarded  // claude rejected the file
	NotRead    // claude does not look at the file
	Untrusted  // held back until the workspace is trusted
	Overridden // by managed policy
	Skipped    // claude rejected this one entry
	Removed    // by auto mode
)

// Lost reports whether the fate is a loss.
func (f Fate) Lost() bool { return f >= Discarded }

// Row is the account of one entry.
type Row struct {
	*settings.Entry
	Fate   Fate
	Reason string
}

// Account is the account of one file.
type Account struct {
	*settings.File
	Fate Fate
	Rows []*Row
	// Rejection is why the file was discarded.
	Rejection *Rejection
	// Complaints are what claude's doctor said, if it was asked.
	Complaints []probe.Complaint
}

// Ledger has an account for each of a project's files, in their order.
type Ledger struct {
	Accounts []*Account
	// Said is nil unless claude was probed.
	Said *probe.Result
}

func open(p *project.Project) *Ledger {
	l := &Ledger{}
	for _, file := range p.Files {
		account := &Account{File: file, Rows: make([]*Row, len(file.Entries))}
		for i, entry := range file.Entries {
			account.Rows[i] = &Row{Entry: entry}
		}
		l.Accounts = append(l.Accounts, account)
	}
	return l
}

// Assume draws up the ledger from the files alone. What is not certainly lost is unverified.
func Assume(p *project.Project) *Ledger {
	l := open(p)
	rulesOnly := managedValue(p, claudecode.RulesOnlyKey).Is(jsontree.True)
	for _, account := range l.Accounts {
		if account.Unread() {
			account.lose(NotRead, nil)
		} else if rejection := Reject(account.File); rejection != nil {
			account.lose(Discarded, rejection)
		} else if rulesOnly {
			account.override()
		}
	}
	return l
}

// CheckLimits fails if claude may load a file that is too complex for us to read.
func CheckLimits(p *project.Project) error {
	for _, file := range p.Files {
		if errors.Is(file.Broken, jsontree.ErrTooComplex) && !file.Unread() && len(file.Raw) <= maxLoadedSize {
			return fmt.Errorf("cannot judge %s: %w; simplify it", file.Name, file.Broken)
		}
	}
	return nil
}

func managedValue(p *project.Project, key string) *jsontree.Node {
	_, node := p.Strongest(key, func(f *settings.File) bool { return f.Scope == settings.Managed && f.Broken == nil })
	return node
}

func (a *Account) lose(fate Fate, rejection *Rejection) {
	a.Fate, a.Rejection = fate, rejection
	reason := "its file is discarded"
	if fate == NotRead {
		reason = "its file is not read"
	}
	for _, row := range a.Rows {
		row.Fate, row.Reason = fate, reason
	}
}

func (a *Account) override() {
	for _, row := range a.Rows {
		if a.Scope != settings.Managed && row.List != settings.Directory {
			row.Fate, row.Reason = Overridden, "managed policy allows only its own rules"
		}
	}
}

// Loads reports whether the file is not known to be lost.
func (l *Ledger) Loads(file *settings.File) bool {
	for _, account := range l.Accounts {
		if account.File == file {
			return !account.Fate.Lost()
		}
	}
	return false
}
