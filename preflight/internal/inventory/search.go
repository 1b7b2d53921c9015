package inventory

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/git"
	"claude-preflight/preflight/internal/source"
)

// search returns the directories below dir that hold configuration of their own. Projects have a .claude folder,
// whose skills claude picks up once it reads a file beside it. Plugins can be marketplaces too.
//
// It walks all but the likes of node_modules, and asks git for what is tracked even there.
// What git ignores is left out.
func search(ctx context.Context, repo git.Repo, dir string) (projects, plugins []string) {
	s := searcher{ctx: ctx}
	var tracked []string
	s.group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	s.group.Go(func() error {
		tracked = trackedFolders(ctx, repo)
		return nil
	})
	s.walk(dir)
	_ = s.group.Wait() // No part fails.

	folders := slices.Concat(s.folders, tracked)
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		holder := filepath.Dir(folder)
		_, isTracked := slices.BinarySearch(tracked, folder)
		switch {
		case !source.Within(dir, folder), folder == filepath.Join(dir, ".claude"), source.IsAbsent(folder):
		case !isTracked && repo.Ignores(ctx, source.Name(repo.Root, holder)):
		case strings.EqualFold(filepath.Base(folder), claudecode.PluginFolder):
			plugins = append(plugins, holder)
		default:
			projects = append(projects, holder)
		}
	}
	return projects, plugins
}

// trackedFolders returns the wanted folders of which git tracks something, sorted.
func trackedFolders(ctx context.Context, repo git.Repo) []string {
	var folders []string
	for _, name := range repo.Matching(ctx, "*.claude*") {
		for _, part := range source.Upward(name) {
			if isWanted(filepath.Base(part)) {
				folders = append(folders, filepath.Join(repo.Root, part))
			}
		}
	}
	slices.Sort(folders)
	return folders
}

// searcher walks folders side by side.
type searcher struct {
	ctx     context.Context
	group   errgroup.Group
	mutex   sync.Mutex
	folders []string
}

func isWanted(name string) bool {
	return strings.EqualFold(name, ".claude") || strings.EqualFold(name, claudecode.PluginFolder)
}

// walk passes over a folder that it cannot read. So does claude, and git names what is tracked there.
func (s *searcher) walk(dir string) {
	entries, _ := os.ReadDir(dir)
	var folders []string
	for _, entry := range entries {
		if isWanted(entry.Name()) {
			s.note(filepath.Join(dir, entry.Name()))
		}
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	// On most file systems a folder has two hard links, and one more for each folder in it.
	// If that holds here, a folder with only two need not be listed, which halves the time.
	linksCount := len(folders) > 0 && links(dir) == 2+len(folders)
	for _, folder := range folders {
		walkFolder := func() error {
			s.walk(folder)
			return nil
		}
		switch {
		case slices.Contains(installed, filepath.Base(folder)), s.ctx.Err() != nil:
		case strings.HasSuffix(folder, "/.claude/worktrees"): // Claude keeps whole checkouts there.
		case linksCount && links(folder) == 2:
			s.note(folder + "/.claude")
			s.note(folder + "/" + claudecode.PluginFolder)
		case !s.group.TryGo(walkFolder):
			s.walk(folder)
		}
	}
}

func links(path string) int {
	var status syscall.Stat_t
	_ = syscall.Lstat(path, &status) // A failure leaves 0.
	return int(status.Nlink)
}

// note keeps the path if there is a folder or a link.
func (s *searcher) note(path string) {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().IsRegular() {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.folders = append(s.folders, path)
}
