package checks

import (
	"context"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/trustfile"
)

var importLeftOut = Check{
	ID:  "import-left-out",
	Doc: "CLAUDE.md imports a file from outside the workspace, which -p leaves out until it is approved",
	Find: func(in *Input) (found []finding.Finding) {
		// A terminal session asks instead.
		if !in.OnMachine || in.Terminal || in.StartsMinimal() {
			return nil
		}
		imports, _ := in.ExternalImports(in.Version) // With too many to read, it returns none.
		if len(imports) == 0 || importsAreApproved(in) {
			return nil
		}
		for _, imported := range imports {
			found = append(found, finding.Finding{
				Severity: finding.Warning, Location: imported.Location, Subject: imported.Path,
				Message: "the job's instructions will lack " + imported.Path,
				Why:     "An import from outside the workspace needs approval, and claude -p leaves it out in silence.",
				Cure: "Move the file into the workspace, or run " +
					"`claude-preflight trust --interactive --accept imports --ignore would-prompt " + shell.Quote(in.Dir) + "`.",
			})
		}
		return found
	},
}

func importsAreApproved(in *Input) bool {
	var approvals []trustfile.Edit
	for _, key := range in.Keys {
		path := trustfile.EntryPath(key, claudecode.ImportsApprovedKey)
		approvals = append(approvals, trustfile.Edit{Action: trustfile.SetTrue, Path: path})
	}
	needed, err := in.Config.Needed(context.Background(), approvals)
	return err == nil && len(needed) < len(approvals)
}
