package git

import (
	"context"
	"errors"
	"strings"
)

// ErrUncommitted means that a change is only in the working tree.
var ErrUncommitted = errors.New("not committed")

// Introduced returns the id and subject of the commit that added needle to the file or removed it,
// or that last changed the file if needle is empty. Text is the file's content now.
// It returns "" if the history that is here does not tell.
func (r Repo) Introduced(ctx context.Context, name, text, needle string) (string, error) {
	if r.Head(ctx) == "" {
		return "", nil
	}
	committed, _ := r.run(ctx, "cat-file", "blob", "HEAD:"+name)
	if needle == "" && committed != text || strings.Count(committed, needle) != strings.Count(text, needle) {
		return "", ErrUncommitted
	}
	args := strings.Fields("log -1 --no-textconv --no-ext-diff --no-show-signature --no-follow --no-patch")
	if needle != "" {
		args = append(args, "-S"+needle)
	}
	out, _ := r.run(ctx, append(args, "--format=%p%x00%h %s", "--", ":(literal)"+name)...)
	parents, commit, _ := strings.Cut(strings.TrimSpace(out), "\x00")
	// The oldest commit of a shallow clone seems to add everything.
	if parents == "" && r.mayBeShallow(ctx) {
		return "", nil
	}
	return commit, nil
}

func (r Repo) mayBeShallow(ctx context.Context) bool {
	answer, _ := r.run(ctx, "rev-parse", "--is-shallow-repository")
	return !strings.HasPrefix(answer, "false")
}
