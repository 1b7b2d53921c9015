package lock

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// Change is one difference from the lock. Was is nil for something new, and Now for something gone.
type Change struct {
	Was *Entry
	Now *inventory.Item
	// Loosens is true if the change needs review, and false if it only tightens.
	Loosens bool
}

// Files returns the settings files that a lock is about: those that come with the repository.
func (l Lock) Files(p *project.Project) []*settings.File {
	return slices.DeleteFunc(slices.Clone(p.Files), func(file *settings.File) bool {
		switch {
		case file.Reach == settings.Above:
			return true
		case file.Scope == settings.Local && l.Covers(settings.Local), l.AllScopes:
			return !file.Scope.InRepository() && file.Scope != settings.User
		}
		return !inventory.NeedsTrust(p, file)
	})
}

// Compare returns what differs between the lock and the items.
func (l Lock) Compare(p *project.Project, items []inventory.Item) []Change {
	c := comparison{project: p, indexes: map[string]*rule.Index[bool]{}}
	locked := slices.Concat(l.Grants, l.Restrictions)
	wasLocked, isPresent := map[identity]bool{}, map[identity]bool{}
	for _, entry := range locked {
		wasLocked[entry.identity()] = true
		c.remember("locked", entry)
	}
	var added []*inventory.Item
	for i, item := range items {
		id := entryOf(item).identity()
		if (!wasLocked[id] || item.Kind == inventory.Unreadable) && !isPresent[id] {
			added = append(added, &items[i])
		}
		isPresent[id] = true
		c.remember("present", entryOf(item))
	}

	var changes []Change
	gone := map[slot][]int{}
	for i, entry := range locked {
		if id := entry.identity(); !isPresent[id] {
			gone[id.slot] = append(gone[id.slot], len(changes))
			changes = append(changes, Change{Was: &locked[i], Loosens: i >= len(l.Grants) && !c.stillRestricted(entry)})
		}
	}
	for _, item := range added {
		change := Change{Now: item, Loosens: item.Effect&inventory.Grants != 0 && !c.alreadyGranted(entryOf(*item))}
		place := slot{item.Kind, item.Scope, item.Name}
		if len(gone[place]) == 0 {
			changes = append(changes, change)
			continue
		}
		earlier := &changes[gone[place][0]]
		gone[place] = gone[place][1:]
		earlier.Now, earlier.Loosens = item, earlier.Loosens || change.Loosens && !isStricterMode(*earlier.Was, item)
	}
	return changes
}

func isStricterMode(was Entry, now *inventory.Item) bool {
	return now.Kind == inventory.Mode && string(was.Value) == `"bypassPermissions"` && (now.Value == `"acceptEdits"` || now.Value == `"auto"`)
}

// comparison knows which rules cover which, so that a narrower grant or a wider denial is no drift.
type comparison struct {
	project *project.Project
	indexes map[string]*rule.Index[bool]
}

// place returns the entry as a rule, and the name of the set of rules that it is comparable with.
func (c comparison) place(e Entry) (rule.Placed, string) {
	set, text := e.Kind, e.Name
	if e.Kind == inventory.SkillGrant {
		file, tool, _ := strings.Cut(e.Name, ".md: ")
		set, text = e.Kind+file, tool
	}
	return rule.Placed{Rule: rule.Parse(text), At: c.project.Anchors(e.Scope), Restricts: settings.List(e.Kind).Restricts()}, set
}

func (c comparison) remember(when string, e Entry) {
	placed, set := c.place(e)
	if c.indexes[when+set] == nil {
		c.indexes[when+set] = rule.NewIndex[bool]()
	}
	c.indexes[when+set].Add(placed, true)
}

func (c comparison) covers(set string, r rule.Placed) bool {
	return c.indexes[set] != nil && c.indexes[set].Covers(r)
}

func (c comparison) alreadyGranted(e Entry) bool {
	placed, set := c.place(e)
	return (e.Kind == string(settings.Allow) || e.Kind == inventory.SkillGrant) && !placed.NeedsExactAllow() && c.covers("locked"+set, placed)
}

func (c comparison) stillRestricted(e Entry) bool {
	placed, set := c.place(e)
	neverRestricted := placed.Flaw != rule.Sound || placed.ConsultedAs() != ""
	return placed.Restricts && (neverRestricted || c.covers("present"+set, placed) || c.covers("present"+string(settings.Deny), placed))
}
