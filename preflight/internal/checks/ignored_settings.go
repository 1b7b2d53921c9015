package checks

import (
	"fmt"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/probe"
)

// IgnoredSettingsID is the id of the findings that trust cures.
const IgnoredSettingsID = "ignored-settings"

// ForUntrusted finds what an untrusted workspace loses without an Ignoring line from claude.
var ForUntrusted = []Check{{ID: IgnoredSettingsID, Find: findLeftOut}}

var ignoredSettings = Check{
	ID:  IgnoredSettingsID,
	Doc: "Claude Code drops grants, as it does in a workspace that is not trusted",
	Find: func(in *Input) (found []finding.Finding) {
		held := slices.DeleteFunc(in.Rows(), func(row *ledger.Row) bool { return row.State != ledger.Untrusted })
		if len(in.Ignored) == 0 && len(held) > 0 {
			return []finding.Finding{{
				Severity: finding.Error, Location: held[0].Locate(), Subject: "permissions.allow",
				Message: "claude loads none of this file's allow rules",
				Why:     "The workspace seems not to be trusted.", Cure: trustCure(in),
			}}
		}
		for _, line := range in.Ignored {
			found = append(found, ignoredFinding(in, line, held))
		}
		return found
	},
}

const notTrusted = "The workspace is not trusted."

func trustCure(in *Input) string {
	return "Run `claude-preflight " + shell.Quote(in.Dir) + "` to trust it."
}

func ignoredFinding(in *Input, line ledger.Line, held []*ledger.Row) finding.Finding {
	distrust, isAboutTrust := probe.ParseDistrust(line.Text)
	if !isAboutTrust {
		f := finding.Finding{
			Severity: finding.Error, Subject: line.Text, Message: line.Text, Cure: "Correct or remove what claude names.",
		}
		if line.Row != nil {
			f.Location = line.Row.Locate()
		}
		return f
	}

	f := finding.Finding{
		Severity: finding.Error, Location: listNamed(distrust, held), Subject: distrust.What,
		Message: "claude ignores " + distrust.What, Why: notTrusted, Cure: trustCure(in),
	}
	if distrust.Key != "" && (!slices.Contains(in.Keys, distrust.Key) || distrust.Config != in.Config.Path) {
		f.Why = fmt.Sprintf("Claude looks for the key %q in %s, but this workspace's key is %q in %s.",
			distrust.Key, distrust.Config, in.Keys[0], in.Config.Path)
		f.Cure = "Give claude and claude-preflight the same environment, or update claude-preflight."
	}
	return f
}

func listNamed(distrust probe.Distrust, held []*ledger.Row) finding.Location {
	for _, row := range held {
		source := probe.Project
		if row.File.Scope == settings.Local {
			source = probe.Local
		}
		if distrust.Drops(source, row.List.Key()) {
			return row.File.Locate(row.File.Root.Get("permissions", row.List.Key()).KeySpan)
		}
	}
	return finding.Location{}
}

func findLeftOut(in *Input) (found []finding.Finding) {
	if in.StartsMinimal() {
		return nil
	}
	for _, item := range inventory.HeldBack(in.Project) {
		if item.IsRule() || item.Kind == inventory.Helper && in.Flags.StrictMCPConfig {
			continue
		}
		isMarketplace := item.Kind == inventory.Setting // This machine may know it already.
		found = append(found, finding.Finding{
			Severity: errorIf(!isMarketplace), Location: item.Locate(), Subject: item.Name,
			Message: "claude leaves out " + item.Kind + " " + item.Name, Why: notTrusted, Cure: trustCure(in),
		})
	}
	return found
}
