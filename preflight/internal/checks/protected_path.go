package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

var (
	protectedDirs  = strings.Fields(".git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude")
	protectedFiles = strings.Fields(`.gitconfig .gitmodules .bashrc .bash_profile .zshrc .zprofile .profile .envrc
		.npmrc .yarnrc .yarnrc.yml .bazelrc .pre-commit-config.yaml lefthook.yml .devcontainer.json .ripgreprc .mcp.json .claude.json`)
	// Claude keeps data of its own in these folders of .claude, and lets some of it be written.
	claudeData = strings.Fields("worktrees agent-memory agent-memory-local plans projects jobs")
)

var protectedPath = Check{
	ID:  "protected-path",
	Doc: "An allow rule is for writes to a path that no rule can open",
	Judge: func(p *Pass, e *settings.Entry) *defect {
		if e.Restricts || e.Tool != "Edit" || !e.IsPath() || e.IsNegation() {
			return nil
		}
		segments := strings.Split(source.Name(p.Dir, e.Glob(e.At, false)), "/")
		protected := slices.Contains(protectedFiles, segments[len(segments)-1])
		for i, segment := range segments {
			isData := segment == ".claude" && i+1 < len(segments) && slices.Contains(claudeData, segments[i+1])
			protected = protected || slices.Contains(protectedDirs, segment) && !isData
		}
		if !protected {
			return nil
		}
		if p.Mode().Name == bypassMode {
			return nil
		}
		return dead("Writes there always need a person's approval, whatever is allowed. Move the data to a folder of its own.")
	},
}
