package e2e

import (
	"fmt"
	"slices"
	"testing"
)

func TestAPatternInAnotherSyntaxAndItsCure(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rule, call, severity, cure string }{
		{"Bash(^touch.*)", "Bash touch a", "warning", "Bash(touch*)"},
		{`Bash(touch\s+a)`, "Bash touch a", "warning", "Bash(touch a)"},
		{"Bash(echo * > a)", "Bash echo x > a", "warning", "Edit(a)"},
		{"Edit(app/[id]/**)", "Write app/[id]/a", "warning", `Edit(app/\[id\]/**)`},
		{"Edit(.env:*)", "Write .env", "error", "Edit(.env*)"},
	} {
		onEachBuild(t, c.rule, func(t *testing.T, m machine) {
			m.Write("app/[id]/page", "")
			m.Write(settingsFile, denying(fmt.Sprintf("%q", c.rule)))
			offered := m.finds("audit", c.severity+" unmatchable-rule").Findings[0].Replacement
			equal(t, m.permits(c.call), true)

			cure := fmt.Sprintf("%q", c.cure)
			equal(t, offered == "" || offered == cure, true)
			m.Write(settingsFile, denying(cure))
			m.finds("audit")
			equal(t, m.permits(c.call), false)
		})
	}
}

func TestAPatternThatOnlyLooksForeignIsClean(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write(settingsFile, denying(`"Bash(rm -rf /:*)", "Bash(cut -d, *)", "Bash(echo a > b)", "Bash( touch *)",
		"Bash(grep '^a\\s+' *)", "Read(*.[ch])", "Read(a,b)", "Bash(psql -c \"* > *\")"`))
	m.finds("audit")
}

func TestGrantsUnderADottedOrWrappedKey(t *testing.T) {
	t.Parallel()
	for _, text := range []string{`{"permissions.allow": ["Bash(touch *)"]}`, `{"settings": ` + allowTouch + `}`} {
		m := onNewest(t)
		m.Write(settingsFile, text)
		m.finds(".", "error unknown-key")
		equal(t, m.Permits(bash("touch a"), "go"), false)
	}
}

func TestJobLacksAToolInOtherWays(t *testing.T) {
	t.Parallel()
	const allowEdit = `{"permissions": {"allow": ["Edit(src/**)"]}}`
	for _, c := range []struct{ project, flags, tool string }{
		{allowTouch, "--agent rev", "Bash"},
		{allowTouch, "--tools Bash(touch:*),Read", "Bash"},
		{allowEdit, "--agent Plan", "Edit"},
		{allowEdit, "--agent Explore", "Write"},
	} {
		onEachBuild(t, c.flags, func(t *testing.T, m machine) {
			actual := jobCase{
				project: c.project, agent: jobAgent("disallowedTools: Bash"), flags: c.flags,
				mode: "default", finding: "warning absent-tool",
			}.run(t, m)
			equal(t, slices.Contains(actual.Tools, c.tool), false)
		})
	}
}

func TestGrantsOfAParentBelowTheRoot(t *testing.T) {
	t.Parallel()
	m := onNewest(t)
	m.Write("pkg/"+settingsFile, allowTouch)
	m.Write("pkg/api/main.go", "")
	holds(t, m.finds("pkg/api", "error file-not-loaded").Findings[0].Fix, "/pkg.")
	m.finds("pkg")
}
