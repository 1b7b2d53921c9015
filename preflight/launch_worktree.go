package preflight

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/trustfile"
)

// compareWorktree lets the proof stand for a job with --worktree only if that worktree will have the same
// configuration. Claude keeps the rules of the checkout that it starts in, but runs the worktree's hooks.
func compareWorktree(ctx context.Context, w workspace) (workspace, error) {
	if w.job.Flags.Worktree == nil {
		return w, nil
	}
	p, err := w.project()
	if err != nil {
		return w, err
	}
	if err := checkWorktree(ctx, p, *p.Flags.Worktree); err != nil {
		return w, failWith(ExitUnverified, fmt.Errorf("cannot prove a job with --worktree: %w", err))
	}
	return w, nil
}

const makeItYourself = "make the worktree with `git worktree add`, and start the job there without that flag"

func checkWorktree(ctx context.Context, p *project.Project, name string) error {
	_, hook := p.Strongest("hooks.WorktreeCreate", isRead)
	switch {
	case hook != nil:
		return errors.New("a WorktreeCreate hook decides what it will hold; " + makeItYourself)
	case claudecode.NamesPullRequest(name):
		return errors.New("it will hold a pull request; " + makeItYourself)
	case p.Dir != p.Root:
		return fmt.Errorf("claude moves to the top of the worktree, whose settings are not these; start in %s", p.Root)
	}

	base := worktreeBase(ctx, p)
	if base == "" {
		return errors.New("git shows no commit to make it from; commit first")
	}
	blobs, err := p.Git.Blobs(ctx, base)
	if err != nil {
		return fmt.Errorf("git cannot list %s: %w", base, err)
	}
	names, err := configurationFiles(ctx, p, blobs)
	if err != nil {
		return err
	}
	if differing := differences(p.Root, names, blobs); differing != "" {
		return fmt.Errorf("it will hold %s, which differs from this checkout in %s; "+
			`commit and push that, or commit it and set "worktree": {"baseRef": "head"}`, base, differing)
	}

	if missing := leftOutBySparsePaths(p, names); missing != "" {
		return fmt.Errorf("worktree.sparsePaths leaves out %s; add %q to that list", missing, filepath.Dir(missing))
	}

	// Claude opens a worktree of that name again, as it was left.
	existing := filepath.Join(trustfile.KeyDir(p.Keys[0]), claudecode.WorktreesDir, strings.ReplaceAll(name, "/", "+"))
	if _, err := os.Stat(existing); name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if differing := differences(existing, names, blobs); differing != "" {
		return fmt.Errorf("%s exists, and differs from this checkout in %s; choose another name", existing, differing)
	}
	return nil
}

func isRead(file *settings.File) bool { return !file.Unread() }

func worktreeBase(ctx context.Context, p *project.Project) string {
	if _, baseRef := p.Strongest("worktree.baseRef", isRead); baseRef.Str() == "head" {
		return p.Git.FirstCommit(ctx, "HEAD")
	}
	return p.Git.FirstCommit(ctx, "origin/HEAD", "origin/main", "origin/master", "HEAD")
}

// leftOutBySparsePaths returns the first of the files that a sparse worktree will lack, or "".
// Git checks out all below a listed folder, and the files that lie directly in the folders above it.
func leftOutBySparsePaths(p *project.Project, names []string) string {
	var folders []string
	for _, file := range p.Files {
		for _, item := range file.At("worktree.sparsePaths").Items() {
			if isRead(file) {
				folders = append(folders, filepath.Join("/", item.Str()))
			}
		}
	}
	for _, name := range names {
		parent := filepath.Dir("/" + name)
		brings := func(folder string) bool {
			return parent == "/" || folder != "/" && (source.Within(folder, parent) || source.Within(parent, folder))
		}
		if len(folders) > 0 && !slices.ContainsFunc(folders, brings) {
			return name
		}
	}
	return ""
}

// configurationFiles names what grants, guards or runs something, here or in the commit.
func configurationFiles(ctx context.Context, p *project.Project, blobs map[string]git.Blob) ([]string, error) {
	names := map[string]bool{}
	for name := range blobs {
		if slices.ContainsFunc(claudecode.ReadInWorktree, func(path string) bool { return source.Within(path, name) }) {
			names[name] = true
		}
	}
	own := slices.DeleteFunc(slices.Clone(p.Files), func(f *settings.File) bool { return !f.Scope.InRepository() })
	taken, err := inventory.Take(ctx, p, own)
	for _, item := range taken.Items {
		if item.Kind == inventory.Plugin {
			continue // Its files are items too.
		}
		if item.File == nil || filepath.Base(item.File.Path) == "settings.local.json" {
			continue // Every worktree reads the main checkout's local settings.
		}
		if path := source.Physical(item.File.Path); source.Within(p.Root, path) {
			names[source.Name(p.Root, path)] = true
		}
	}
	return slices.Sorted(maps.Keys(names)), err
}

// differences lists the first few of the files that are not in dir as they are in the commit.
func differences(dir string, names []string, blobs map[string]git.Blob) string {
	const shown = 3
	differing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return isCheckoutOf(blobs[name], filepath.Join(dir, name))
	})
	if len(differing) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(differing[:shown], ", "), len(differing)-shown)
	}
	return strings.Join(differing, ", ")
}

func isCheckoutOf(blob git.Blob, path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	if target, err := os.Readlink(path); err == nil {
		return blob.ChecksOutAs(info.Mode(), []byte(target))
	}
	file := source.Read(filepath.Dir(path), path)
	return file != nil && file.Err == nil && blob.ChecksOutAs(info.Mode(), file.Raw)
}
