package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// The folders at the root of a Linux or macOS file system.
var (
	systemRoots = strings.Fields("etc home Users root proc sys boot sbin lib32 lib64 System")
	// A project may have, or later make, a folder with one of these names.
	sharedRoots = strings.Fields("tmp var usr opt mnt dev run srv private Library Volumes")
	// These are so common in a project that only a restriction on one that is not there is suspect.
	commonRoots = strings.Fields("bin lib media snap nix Applications")
)

func (p *Policy) misanchored(e *settings.Entry) *Defect {
	if !e.IsPath() || !strings.HasPrefix(e.Spec, "/") || strings.HasPrefix(e.Spec, "//") {
		return nil
	}
	first, rest, _ := strings.Cut(e.Spec[1:], "/")
	if rule.HasGlob(first) || p.Exists(filepath.Join(e.At.Source, first)) {
		return nil
	}
	defect := dead("One leading slash is not the root of the file system.", rule.Format(e.Tool, "/"+e.RawSpec)).
		of(Misanchored).advise("This points at " + e.Glob(e.At, e.Restricts) + ".")

	isSystem := slices.Contains(systemRoots, first)
	namesCheckout := source.Within(p.Root, e.Spec)
	isSuspect := isSystem || namesCheckout || slices.Contains(sharedRoots, first)
	switch {
	case isSystem && rest != "", namesCheckout && strings.Count(p.Root, "/") > 1:
		return defect
	case e.Restricts && (isSuspect || slices.Contains(commonRoots, first)):
		return defect.only(Likely)
	case isSuspect:
		return defect.only(Possible)
	case e.File.Scope == settings.User:
		defect.Replacements = []string{rule.Format(e.Tool, "."+e.RawSpec)}
		return defect.only(Possible)
	}
	return nil
}

func (p *Policy) protected(e *settings.Entry) *Defect {
	if p.Bypass || e.Restricts || e.Tool != "Edit" || !e.IsPath() || e.IsNegation() {
		return nil
	}
	if !IsProtected(source.Name(p.Dir, e.Glob(e.At, false))) {
		return nil
	}
	return dead("Writes there always need a person's approval, whatever is allowed.").of(Protected).
		advise("Move the data to a folder of its own.")
}

// IsProtected reports whether no rule opens a path for writing. One inside the job's directory is given from there.
func IsProtected(path string) bool {
	if slices.Contains(claudecode.ProtectedFiles, filepath.Base(path)) {
		return true
	}
	path = "/" + path + "/"
	for _, dir := range claudecode.DataDirs {
		path = strings.ReplaceAll(path, "/.claude/"+dir+"/", "/")
	}
	isOnPath := func(dir string) bool { return strings.Contains(path, "/"+dir+"/") }
	return slices.ContainsFunc(claudecode.ProtectedDirs, isOnPath)
}
