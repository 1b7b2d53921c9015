package checks

import (
	"path/filepath"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/source"
)

var unreadableFile = Check{
	ID:  "unreadable-file",
	Doc: "A skill, a command, an agent, a folder of them or a CLAUDE.md may be there, but cannot be read",
	Find: func(in *Input) (found []finding.Finding) {
		var files []*source.File
		skills, _ := in.Skills() // The caller reports a failure.
		for _, skill := range skills {
			files = append(files, skill.File)
		}
		for _, dir := range in.DirsToRoot() {
			files = append(files, source.ReadStart(in.Root, filepath.Join(dir, "CLAUDE.md"), 0))
			// A folder that cannot be read is among the skills already.
			entries, _ := source.List(in.Root, filepath.Join(dir, ".claude"))
			if len(entries) > 0 {
				files = append(files, source.ReadStart(in.Root, filepath.Join(dir, ".claude", "CLAUDE.md"), 0))
			}
		}
		for _, file := range files {
			if file == nil || file.Err == nil {
				continue
			}
			found = append(found, finding.Finding{
				Severity: finding.Error, Location: file.Whole(), Subject: file.Name,
				Message: "this cannot be read: " + file.Err.Error(),
				Why:     "Claude goes on without it, and says nothing.",
				Cure:    "Make it readable for the job's user, or remove it.",
			})
		}
		return found
	},
}
