package lock

import (
	"slices"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
)

// Change is one difference from the lock. Was is nil for something new, and Now for something gone.
type Change struct {
	Was *Entry
	Now *inventory.Item
	// Tightens is true if the change is proven to loosen nothing.
	Tightens bool
}

// Compare returns what differs between the lock and the items.
func (l Lock) Compare(p *project.Project, items []inventory.Item) []Change {
	locked := l.entries()
	added, gone := l.differences(p, items)

	var changes []Change
	vacant := map[slot][]int{}
	for _, entry := range gone {
		vacant[entry.slot()] = append(vacant[entry.slot()], len(changes))
		changes = append(changes, Change{Was: &entry})
	}
	for _, item := range added {
		place := entryOf(item).slot()
		if len(vacant[place]) == 0 {
			changes = append(changes, Change{Now: &item})
			continue
		}
		changes[vacant[place][0]].Now = &item
		vacant[place] = vacant[place][1:]
	}

	if len(changes) > 0 {
		proof := newProof(p, locked, items)
		for i, change := range changes {
			changes[i].Tightens = proof.tightens(change)
		}
	}
	return changes
}

// differences returns the items that the lock does not have, and the entries that no item matches.
func (l Lock) differences(p *project.Project, items []inventory.Item) (added []inventory.Item, gone []Entry) {
	isMatched := map[identity]bool{}
	for _, entry := range l.entries() {
		isMatched[entry.identity()] = false
	}
	// match reports whether the lock has all of these entries, and if so ticks them off.
	match := func(entries ...Entry) bool {
		var identities []identity
		for _, entry := range entries {
			identities = append(identities, entry.identity())
			if _, isLocked := isMatched[identities[len(identities)-1]]; !isLocked {
				return false
			}
		}
		for _, id := range identities {
			isMatched[id] = true
		}
		return len(entries) > 0
	}

	isAdded := map[identity]bool{}
	for _, item := range items {
		var isKnown bool
		switch {
		case item.Kind == inventory.Unreadable:
		case l.Version == 1:
			entries, passes := inFormat1(p.Root, item)
			isKnown = match(entries...) || passes
		default:
			isKnown = match(entryOf(item)) || match(sealed(item))
		}
		if !isKnown && !isAdded[entryOf(item).identity()] {
			isAdded[entryOf(item).identity()] = true
			added = append(added, item)
		}
	}
	return added, slices.DeleteFunc(l.entries(), func(e Entry) bool { return isMatched[e.identity()] })
}
