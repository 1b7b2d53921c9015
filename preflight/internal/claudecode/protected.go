package claudecode

import "strings"

// No allow rule opens these for writing, at any depth.
var (
	ProtectedDirs  = strings.Fields(".git .config/git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude")
	ProtectedFiles = strings.Fields(`.gitconfig .gitmodules
		.bashrc .bash_profile .bash_login .bash_aliases .bash_logout .profile .envrc
		.zshrc .zprofile .zshenv .zlogin .zlogout
		.npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml .bunfig.toml
		.bazelrc .bazelversion .bazeliskrc gradle-wrapper.properties maven-wrapper.properties
		.pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml
		.devcontainer.json .ripgreprc pyrightconfig.json .mcp.json .claude.json`)
)

// DataDirs are the folders of .claude in which claude keeps data of its own, and lets some of it be written.
var DataDirs = strings.Fields("worktrees agent-memory agent-memory-local plans projects jobs")
