package source

import (
	"context"
	"sync"

	"claude-preflight/preflight/internal/git"
)

type ownership struct {
	resolve     sync.Once
	isLinkedOut bool
}

// IsLinkedOut reports whether the file is reached by a link in the checkout that leads out of its tracked files.
// The repository's author can aim such a link at any secret on this machine, so its text is not to be shown.
func (f *File) IsLinkedOut() bool {
	f.resolve.Do(func() {
		if !f.isUnderRoot() {
			return
		}
		target := Physical(f.Path)
		repo := git.Repo{Root: f.root}
		f.isLinkedOut = target != f.Path &&
			(!Within(f.root, target) || !repo.TracksExactly(context.Background(), Name(f.root, target)))
	})
	return f.isLinkedOut
}

// InCheckout reports whether the file, links followed, belongs to the repository.
func (f *File) InCheckout() bool { return f.isUnderRoot() && !f.IsLinkedOut() }

func (f *File) isUnderRoot() bool { return f.root != "" && Within(f.root, f.Path) }
