package probe

import (
	"slices"
	"strings"
)

// The log does not name the permission mode, but auto mode shows by dropping every allow rule for Agent.
// This one is planted in --settings: in --allowedTools it would draw a warning under a managed rules-only policy.
const modeCanaryRule = "Agent(preflight-mode)"

// readMode notes what the log gives away about the permission mode, and takes the planted rule out.
func (l *Log) readMode(text string) {
	planted := Group{Flag, "allow"}
	l.StartedInAuto = slices.Contains(l.Removed[planted], modeCanaryRule)
	l.RefusedBypass = strings.Contains(text, " [WARN] bypassPermissions mode is disabled by settings\n")
	for _, rules := range []map[Group][]string{l.Loaded, l.Removed} {
		rules[planted] = slices.DeleteFunc(rules[planted], func(rule string) bool { return rule == modeCanaryRule })
		if len(rules[planted]) == 0 {
			delete(rules, planted)
		}
	}
}
