package debrief

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"claude-preflight/preflight/internal/claudecode"
)

// IsSessionID reports whether id can name a session. It becomes part of a path.
func IsSessionID(id string) bool { return regexp.MustCompile(`^[\w-]{1,128}$`).MatchString(id) }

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
	own := folderPrefix(dir)
	ofWorktrees := folderPrefix(filepath.Join(checkout, ".claude", "worktrees") + "/")
	var all []transcriptFile
	for _, folder := range r.folders() {
		name := filepath.Base(folder)
		isOwn := name == own || len(own) == claudecode.MaxProjectName && strings.HasPrefix(name, own)
		if !isOwn && !strings.HasPrefix(name, ofWorktrees) && name != r.ProjectName {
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

// folderPrefix names the folder of a directory's transcripts, but for the hash that ends a long name.
// Claude puts a dash for each UTF-16 unit that is not a letter or a digit of ASCII.
func folderPrefix(dir string) string {
	var name []byte
	for _, c := range utf16.Encode([]rune(dir)) {
		if isKept := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'; !isKept {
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
	for _, folder := range r.folders() {
		path := filepath.Join(folder, id+extension)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func (r Reader) projects() string { return filepath.Join(r.UserDir, "projects") }

// folders takes a directory that cannot be read for an empty one. Its callers say that they found nothing.
func (r Reader) folders() []string {
	entries, _ := os.ReadDir(r.projects())
	var folders []string
	for _, entry := range entries {
		folders = append(folders, filepath.Join(r.projects(), entry.Name()))
	}
	return folders
}
