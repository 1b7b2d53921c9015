package preflight

import (
	"cmp"
	"context"
	"slices"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// describeEnabled says in words what newly added trust switches on.
func describeEnabled(_ context.Context, w workspace) (workspace, error) {
	if !w.Changed || w.Trust == TrustAlready {
		return w, nil
	}
	p, err := w.project()
	if err != nil {
		return w, err
	}
	var enabled settings.Contents
	for _, file := range p.Files {
		if !file.Unread() && inventory.NeedsTrust(p, file) {
			enabled.Entries = append(enabled.Entries, file.Entries...)
		}
	}
	enabled.Entries = slices.DeleteFunc(enabled.Entries, func(e *settings.Entry) bool { return e.Restricts })
	w.Enabled = cmp.Or(enabled.Tally(), "no grants yet")
	return w, nil
}

// findUntrustedLosses reports what an untrusted workspace loses without a word from claude.
func (r request) findUntrustedLosses(_ context.Context, w workspace) (workspace, error) {
	return w, nil
}

// listGrants lists all that the repository allows or runs.
func listGrants(_ context.Context, w workspace) (workspace, error) {
	p, err := w.project()
	if err != nil {
		return w, err
	}
	w.Brings = grantsOf(p)
	return w, nil
}

func grantsOf(p *project.Project) (grants []Grant) {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f *settings.File) bool { return !f.Scope.InRepository() || f.Reach == settings.Above })
	needsTrust := map[*source.File]bool{}
	for _, file := range files {
		needsTrust[file.File] = inventory.NeedsTrust(p, file)
	}
	items, _ := inventory.Take(p, files) // The caller reports too many skills.
	for _, item := range items {
		if item.Effect&inventory.Grants != 0 && item.Kind != inventory.Script || item.Kind == inventory.Mode {
			isHeld := item.Kind == string(settings.Allow) || item.Kind == string(settings.Directory)
			grants = append(grants, Grant{item.Kind, item.Name, item.Shown, item.File.Name, isHeld && needsTrust[item.File]})
		}
	}
	return grants
}
