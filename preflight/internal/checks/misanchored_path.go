package checks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

var (
	systemRoots = []string{"etc", "home", "Users", "root", "proc", "sys"}
	// A project may have, or later make, a folder with one of these names.
	sharedRoots = []string{"tmp", "var", "usr", "opt", "mnt", "dev", "run", "srv", "private", "Library", "Volumes"}
)

var misanchoredPath = Check{
	ID:  "misanchored-path",
	Doc: "A path with one leading slash is meant as absolute, and is not",
	Judge: func(p *Pass, e *settings.Entry) *defect {
		if !e.IsPath() || !strings.HasPrefix(e.Spec, "/") || strings.HasPrefix(e.Spec, "//") {
			return nil
		}
		first, rest, _ := strings.Cut(e.Spec[1:], "/")
		if _, err := os.Lstat(filepath.Join(e.At.Source, first)); err == nil || rule.HasGlob(first) {
			return nil
		}
		why := "One leading slash is not the root of the file system. This points at " + e.Glob(e.At, e.Restricts) + "."
		absolute := rule.Format(e.Tool, "/"+e.RawSpec)
		switch {
		case slices.Contains(systemRoots, first) && rest != "" || strings.Count(p.Root, "/") > 1 && source.Within(p.Root, e.Spec):
			return dead(why, absolute)
		case slices.Contains(sharedRoots, first) || slices.Contains(systemRoots, first) || source.Within(p.Root, e.Spec):
			return doubt(why, absolute)
		case e.File.Scope == settings.User:
			return doubt(why, rule.Format(e.Tool, "."+e.RawSpec))
		}
		return nil
	},
}
