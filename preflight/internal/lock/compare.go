package lock

import (
	"slices"

	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/project"
)

// change is one difference from the lock. For something new, was is nil; for something gone, now is.
type change struct {
	was *Entry
	now *inventory.Item
	// tightens is true if the change is proven to loosen nothing.
	tightens bool
}

// compare returns what differs between the lock and the items.
func (l Lock) compare(p *project.Project, items []inventory.Item) []change {
	changes := pair(l.differences(p, items))
	if len(changes) == 0 {
		return nil
	}
	proof := newProof(p, l.entries(), items)
	for i, c := range changes {
		changes[i].tightens = proof.tightens(c)
	}
	return changes
}

// differences returns the items that the lock does not have, and the entries that no item matches.
func (l Lock) differences(p *project.Project, items []inventory.Item) (added []inventory.Item, gone []Entry) {
	locked := checklist{}
	for _, entry := range l.entries() {
		locked[entry.identity()] = false
	}
	isAdded := map[identity]bool{}
	for _, item := range items {
		if l.has(locked, p, item) {
			continue
		}
		id := entryOf(item).identity()
		if !isAdded[id] {
			isAdded[id] = true
			added = append(added, item)
		}
	}
	return added, slices.DeleteFunc(l.entries(), func(e Entry) bool { return locked[e.identity()] })
}

func (l Lock) has(locked checklist, p *project.Project, item inventory.Item) bool {
	switch {
	case item.Kind == inventory.Unreadable:
		return false
	case l.Version == 1:
		entries, passes := inFormat1(p.Root, item)
		return locked.tickOff(entries...) || passes
	}
	// Either form will do, whether or not the item is private today.
	return locked.tickOff(entryOf(item)) || locked.tickOff(sealed(item))
}

// checklist has a lock's entries, each true once an item has matched it.
type checklist map[identity]bool

// tickOff reports whether there are entries and the list has them all. Only then does it mark them.
func (c checklist) tickOff(entries ...Entry) bool {
	for _, entry := range entries {
		if _, isListed := c[entry.identity()]; !isListed {
			return false
		}
	}
	for _, entry := range entries {
		c[entry.identity()] = true
	}
	return len(entries) > 0
}

// pair makes one change of an entry that is gone and an item that has taken its slot.
func pair(added []inventory.Item, gone []Entry) []change {
	var changes []change
	vacant := map[slot][]int{}
	for _, entry := range gone {
		vacant[entry.slot()] = append(vacant[entry.slot()], len(changes))
		changes = append(changes, change{was: &entry})
	}
	for _, item := range added {
		place := entryOf(item).slot()
		if len(vacant[place]) == 0 {
			changes = append(changes, change{now: &item})
			continue
		}
		changes[vacant[place][0]].now = &item
		vacant[place] = vacant[place][1:]
	}
	return changes
}
