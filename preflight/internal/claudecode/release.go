// Package claudecode holds what we know about Claude Code and cannot ask it: its tools, modes, keys and events,
// and the behaviour that differs between releases. To follow a new release, edit these tables and nothing else.
// A fact that names no release holds in every one that we support.
package claudecode

import (
	"slices"
	"strconv"
	"strings"
)

// Version is a release number such as "2.1.358". It is empty if unknown.
type Version string

// The first release with each behaviour.
const (
	// Oldest prints the warning about an unknown tool, without which no probe is complete.
	Oldest Version = "2.1.166"
	// ReadDenyStopsWrites lets a Read deny rule stop the Edit and Write tools too.
	ReadDenyStopsWrites Version = "2.1.228"
	// SkillProjectDir expands ${CLAUDE_PROJECT_DIR} in a skill.
	SkillProjectDir Version = "2.1.196"
	// RepositoryBypassIgnored takes no bypassPermissions mode from project or local settings.
	RepositoryBypassIgnored Version = "2.1.257"
	// CompoundDeny matches a deny or ask rule with a wildcard against a whole pipeline or list.
	CompoundDeny Version = "2.1.257"
	// FrontmatterRepairWithCRLF repairs loose YAML in a file with CRLF line ends too.
	FrontmatterRepairWithCRLF Version = "2.1.333"
)

// Lacks reports whether v is known to be older than the release that brought a behaviour.
func (v Version) Lacks(since Version) bool {
	return v != "" && slices.Compare(v.numbers(), since.numbers()) < 0
}

// Has reports whether v is known to have a behaviour.
func (v Version) Has(since Version) bool { return v != "" && !v.Lacks(since) }

func (v Version) numbers() []int {
	core, _, _ := strings.Cut(strings.ReplaceAll(string(v), "+", "-"), "-")
	var numbers []int
	for part := range strings.SplitSeq(core, ".") {
		n, _ := strconv.Atoi(part)
		numbers = append(numbers, n)
	}
	return numbers
}
