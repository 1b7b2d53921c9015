package debrief

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/lazy"
)

var sessionID = lazy.Regexp(`^[\w-]{1,128}$`)

// IsSessionID reports whether id can name a session. It becomes part of a path.
func IsSessionID(id string) bool { return sessionID().MatchString(id) }

// choose returns the paths of the transcripts, the oldest first.
func (r Reader) choose(dir, checkout string) ([]string, error) {
	const elsewhere = "run debrief as the job's user, with its HOME and CLAUDE_CONFIG_DIR"
	if r.ID != "" {
		path := r.find(r.ID)
		if path == "" {
			return nil, fmt.Errorf("%s has no session %s; check the id, and %s", r.projects(), r.ID, elsewhere)
		}
		return []string{path}, nil
	}
	all, err := r.transcriptsOf(dir, checkout)
	if err != nil {
		return nil, err
	}
	var chosen []string
	for _, t := range slices.Backward(all) {
		switch {
		case t.written.Before(r.Since):
			return chosen, nil
		case !startedIn(t.path, dir):
		case r.Since.IsZero():
			return []string{t.path}, nil
		default:
			chosen = slices.Insert(chosen, 0, t.path)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%s has no session that started in %s; %s, or name a file of the job's output",
			r.projects(), dir, elsewhere)
	}
	return chosen, nil
}

type transcriptFile struct {
	path    string
	written time.Time
}

func (r Reader) transcriptsOf(dir, checkout string) ([]transcriptFile, error) {
	ofWorktrees := folderPrefix(filepath.Join(checkout, claudecode.WorktreesDir) + "/")
	var all []transcriptFile
	for _, folder := range entriesOf(r.projects()) {
		name := filepath.Base(folder)
		if !isFolderOf(dir, folder) && !strings.HasPrefix(name, ofWorktrees) && name != r.ProjectName {
			continue
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err == nil && !entry.IsDir() && strings.HasSuffix(entry.Name(), extension) {
				all = append(all, transcriptFile{filepath.Join(folder, entry.Name()), info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b transcriptFile) int { return a.written.Compare(b.written) })
	return all, nil
}

// isFolderOf reports whether claude may keep a directory's transcripts or logs in this folder.
func isFolderOf(dir, folder string) bool {
	name, own := filepath.Base(folder), folderPrefix(dir)
	return name == own || len(own) == claudecode.MaxProjectName && strings.HasPrefix(name, own)
}

// folderPrefix names the folder of a directory's transcripts, but for the hash that ends a long name.
// Claude puts a dash for each UTF-16 unit that is not a letter or a digit of ASCII.
func folderPrefix(dir string) string {
	var name []byte
	for _, c := range utf16.Encode([]rune(dir)) {
		isKept := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !isKept {
			c = '-'
		}
		name = append(name, byte(c))
	}
	return string(name[:min(len(name), claudecode.MaxProjectName)])
}

// startedIn tells apart directories that share a folder, as /srv/a/b and /srv/a-b do.
// A transcript that does not say is not passed over, or an older one would stand in for it.
func startedIn(path, dir string) bool {
	for m, err := range records(path) {
		switch {
		case err != nil:
		case m.Worktree.From == dir:
			return true
		case m.Dir != "":
			return m.Dir == dir
		}
	}
	return true
}

// find returns the path of a session's transcript, whichever directory it started in, or "".
func (r Reader) find(id string) string {
	if !IsSessionID(id) {
		return ""
	}
	for _, folder := range entriesOf(r.projects()) {
		path := filepath.Join(folder, id+extension)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func (r Reader) projects() string { return filepath.Join(r.UserDir, "projects") }

// entriesOf returns the paths in a directory, or none if it cannot be read. Its callers say that they found nothing.
func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
