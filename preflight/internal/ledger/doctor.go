package ledger

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

// LeavesOut reports whether a complaint is about one entry, which is left out of a file that still loads.
func LeavesOut(complaint probe.Complaint) bool {
	return slices.ContainsFunc([]string{" skipped", " removed", " ignored"}, func(word string) bool { return strings.Contains(gist(complaint), word) })
}

// gist leaves out the doctor's advice, which follows a dash.
func gist(complaint probe.Complaint) string {
	message, _, _ := strings.Cut(complaint.Message, " — ")
	return message
}

// fromDoctor returns the first complaint that costs the whole file, or nil.
func fromDoctor(file *settings.File, complaints []probe.Complaint) *Rejection {
	for _, complaint := range complaints {
		message := gist(complaint)
		if LeavesOut(complaint) {
			continue
		}
		if strings.Contains(message, `declared outside "hooks"`) {
			complaint.Path = strayGuardKey(file)
		}
		rejection := &Rejection{
			Node: Blamed(file, complaint), Subject: complaint.Path, Cure: "Correct it, or remove it.",
			Problem: strings.TrimPrefix(complaint.Path+": ", ": ") + strings.TrimSuffix(message, "."),
		}
		if rejection.Node != nil {
			rejection.Span = &rejection.Node.Span
		}
		return rejection
	}
	return nil
}

// strayGuardKey finds where guard hooks stand instead, since the doctor names only where they should.
func strayGuardKey(file *settings.File) string {
	for _, member := range file.Root.Members() {
		for _, event := range []string{settings.GuardEvent, "PermissionRequest"} {
			if member.Key == event || member.Key != "hooks" && member.Get(event) != nil {
				return member.Key
			}
		}
	}
	return "hooks"
}

// Blamed returns the value that a complaint is about, or the nearest one around it.
func Blamed(file *settings.File, complaint probe.Complaint) *jsontree.Node {
	for path := strings.Split(complaint.Path, "."); len(path) > 0; path = path[:len(path)-1] {
		if node := file.Root.Get(path...); node != nil {
			return node
		}
	}
	return nil
}
