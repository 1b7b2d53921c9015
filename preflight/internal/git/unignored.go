package git

import "context"

// Unignored returns the files, relative to Root, that match a pattern and are tracked or could be added.
func (r Repo) Unignored(ctx context.Context, patterns ...string) ([]string, error) {
	list := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}
	out, err := r.run(ctx, append(list, patterns...)...)
	return splitNames(out), err
}
