package checks

import (
	"os"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
)

var missingDirectory = Check{
	ID:  "missing-directory",
	Doc: "An additional directory is dropped at start",
	Run: func(p *Pass) {
		for _, row := range p.rows() {
			if row.List != settings.Directory || row.Fate == ledger.Loaded {
				continue
			}
			if info, err := os.Stat(row.DirectoryPath()); err == nil && info.IsDir() {
				continue
			}
			f := finding.Finding{
				Severity: finding.Warning, Location: row.Locate(), Subject: row.Text, Message: "this directory is dropped at start",
				Fix: "It has to exist when claude starts. Create " + row.DirectoryPath() + " first, or remove the entry.",
			}
			if strings.ContainsAny(row.Text, "$*") {
				f.Fix = "Variables and globs are not expanded here. Name one directory; ~ and ../ work."
			}
			if path, ok := withoutVariable(row.Text, "."); ok && !strings.ContainsAny(path, "$*") {
				f.Replacement = jsontree.Quote(path)
				f.Fix = "Variables and globs are not expanded here. Use " + f.Replacement + "."
			}
			p.markDead(row.Entry, f.Fix)
			p.report(row.Node, f)
		}
	},
}
