package preflight

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/checks"
	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
	"claude-preflight/trustfile"
)

// withConfiguredSubdirectories adds each directory below dirs that has Claude Code settings of its own.
func (r request) withConfiguredSubdirectories(ctx context.Context, dirs []string) []string {
	var all []string
	for _, dir := range dirs {
		all = append(all, dir)
		place, err := trustfile.Resolve(dir)
		if err != nil {
			continue // It is reported with the other missing ones.
		}
		repo := git.Repo{Root: place.Root, PathList: probe.Getenv(r.Env, "PATH")}
		for _, folder := range claudeFolders(ctx, repo, place.Dir) {
			if source.Within(place.Dir, folder) && holdsSettings(folder) {
				all = append(all, filepath.Dir(folder))
			}
		}
	}
	return all
}

// claudeFolders asks git, which knows what belongs to the repository. Where there is none, it walks dir.
func claudeFolders(ctx context.Context, repo git.Repo, dir string) []string {
	var folders []string
	names, err := repo.Unignored(ctx, "*/.claude", "*/.claude/settings.json", "*/.claude/settings.local.json")
	if err == nil {
		for _, name := range names {
			// Cutting at the first one leaves out the worktrees that claude keeps in there.
			parent, _, _ := strings.Cut("/"+name+"/", "/.claude/")
			folders = append(folders, filepath.Join(repo.Root, parent, ".claude"))
		}
		slices.Sort(folders)
		return slices.Compact(folders)
	}

	// A folder that cannot be read is closed to the job too.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		name := filepath.Base(path)
		if name == ".claude" {
			folders = append(folders, path)
		}
		if entry != nil && entry.IsDir() && slices.Contains([]string{".claude", ".git", "node_modules"}, name) {
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return folders
}

// holdsSettings is true also if that cannot be told, so that the audit gets to say why.
func holdsSettings(folder string) bool {
	return slices.ContainsFunc([]string{"settings.json", "settings.local.json"}, func(name string) bool {
		return !source.IsAbsent(filepath.Join(folder, name))
	})
}

// softenNotLoaded softens the findings that a directory does not get the settings above it, since a recursive audit
// cannot know where jobs start. A restriction that a package with settings of its own lacks is still a warning.
func softenNotLoaded(w workspace, findings []finding.Finding) []finding.Finding {
	var kept []finding.Finding
	for _, f := range findings {
		if f.ID == checks.FileNotLoadedID && f.Line == 0 {
			if f.Severity != finding.Error || !holdsSettings(filepath.Join(w.Dir, ".claude")) {
				continue
			}
			f.Severity = finding.Warning
			f.Cure = "If jobs start in " + w.Dir + ", repeat its restrictions in the settings there."
		}
		kept = append(kept, f)
	}
	return kept
}

// withoutRepeats reports a finding in a file that several packages share, such as a skill at the root, only once.
func withoutRepeats(workspaces []workspace) []workspace {
	type repeat struct {
		root, id, message string
		severity          finding.Severity
		finding.Location
	}
	seen := map[repeat]bool{}
	once := slices.Clone(workspaces)
	for i, w := range once {
		once[i].Findings = slices.DeleteFunc(slices.Clone(w.Findings), func(f finding.Finding) bool {
			key := repeat{w.Root, f.ID, f.Message, f.Severity, f.Location}
			isRepeat := seen[key] && f.Line > 0
			seen[key] = true
			return isRepeat
		})
	}
	return once
}
