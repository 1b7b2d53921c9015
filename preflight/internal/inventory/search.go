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

// Found is the directories that hold configuration of their own, each list sorted.
type Found struct {
	// Projects have a .claude folder, whose skills claude picks up once it reads a file beside it.
	Projects []string
	// Plugins are plugins and marketplaces.
	Plugins []string
}

// Search looks below dir. It walks all but the likes of node_modules, and asks git for what is tracked even there.
// What git ignores is left out.
func Search(ctx context.Context, repo git.Repo, dir string) Found {
	s := searcher{ctx: ctx}
	s.group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	s.group.Go(func() error {
		for _, name := range repo.Matching(ctx, "*.claude*") {
			s.noteTracked(repo.Root, name)
		}
		return nil
	})
	s.walk(dir)
	_ = s.group.Wait() // No part fails.
	slices.Sort(s.folders)
	s.folders = slices.DeleteFunc(slices.Compact(s.folders), func(folder string) bool {
		return !source.Within(dir, folder) || folder == filepath.Join(dir, ".claude")
	})

	var found Found
	for _, folder := range s.withoutIgnored(repo) {
		if strings.EqualFold(filepath.Base(folder), claudecode.PluginFolder) {
			found.Plugins = append(found.Plugins, filepath.Dir(folder))
		} else {
			found.Projects = append(found.Projects, filepath.Dir(folder))
		}
	}
	return found
}

type searcher struct {
	ctx     context.Context
	group   errgroup.Group
	mutex   sync.Mutex
	folders []string
	tracked []string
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
	// Where a folder's links count the folders in it, one that has none need not be listed. That halves the time.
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

func (s *searcher) noteTracked(root, name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for ; name != "."; name = filepath.Dir(name) {
		if isWanted(filepath.Base(name)) {
			s.tracked = append(s.tracked, filepath.Join(root, name))
			s.folders = append(s.folders, filepath.Join(root, name))
		}
	}
}

// withoutIgnored returns the folders that are there, but for untracked ones in a directory that git ignores.
func (s *searcher) withoutIgnored(repo git.Repo) []string {
	slices.Sort(s.tracked)
	return slices.DeleteFunc(s.folders, func(folder string) bool {
		_, isTracked := slices.BinarySearch(s.tracked, folder)
		_, err := os.Lstat(folder)
		isGone := err != nil && source.Fault(folder, err) == nil
		return isGone || !isTracked && repo.Ignores(s.ctx, source.Name(repo.Root, filepath.Dir(folder)))
	})
}
