package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"
)

// Blob is a file in a commit.
type Blob struct{ mode, id string }

// Head returns the commit that is checked out, or "".
func (r Repo) Head(ctx context.Context) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(out)
}

// FirstCommit returns the first of the names that stands for a commit, or "".
func (r Repo) FirstCommit(ctx context.Context, names ...string) string {
	for _, name := range names {
		if _, err := r.run(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}"); err == nil {
			return name
		}
	}
	return ""
}

// Blobs returns all files of a commit, by their names.
func (r Repo) Blobs(ctx context.Context, commit string) (map[string]Blob, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	blobs := map[string]Blob{}
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[1] == "blob" {
			blobs[name] = Blob{mode: fields[0], id: fields[2]}
		}
	}
	return blobs, err
}

// ChecksOutAs reports whether a checkout of the blob gives this file, or link. It runs none of git's filters.
func (b Blob) ChecksOutAs(mode fs.FileMode, content []byte) bool {
	isLink := mode&fs.ModeSymlink != 0
	isProgram := !isLink && mode&0o100 != 0
	if isLink != (b.mode == "120000") || isProgram != (b.mode == "100755") {
		return false
	}
	return b.holds(content) || b.holds(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
}

func (b Blob) holds(content []byte) bool {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return b.id == fmt.Sprintf("%x", sha1.Sum(object)) || b.id == fmt.Sprintf("%x", sha256.Sum256(object))
}
