package lock

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/inventory"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/lazy"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/policy"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
)

// proof holds the few arguments that show a change to loosen nothing. What none of them fits is an error.
type proof struct {
	project *project.Project
	policy  *policy.Policy
	// locked and present have the live rules, by the set in which one can stand in for another.
	locked, present map[slot]*rule.Index[bool]
	// hasToolHook is true if a hook calls an MCP server, which may thus be a guard.
	hasToolHook bool
	// hadMode and hasMode are true if any file sets the mode, which that of another file can hide.
	hadMode, hasMode bool
}

const defaultMode = "defaultMode"

func newProof(p *project.Project, locked []Entry, items []inventory.Item) proof {
	pr := proof{
		project: p, policy: policy.New(ledger.Assume(nil), p.PolicyFacts()),
		locked: map[slot]*rule.Index[bool]{}, present: map[slot]*rule.Index[bool]{},
	}
	for _, entry := range locked {
		pr.index(pr.locked, entry.slot())
		pr.hadMode = pr.hadMode || entry.Kind == inventory.Mode && entry.Name == defaultMode
	}
	for _, item := range items {
		pr.index(pr.present, slotOf(item))
		pr.hasMode = pr.hasMode || item.Kind == inventory.Mode && item.Name == defaultMode
		pr.hasToolHook = pr.hasToolHook || item.Kind == inventory.Hook && item.Value.Get("type").Str() == "mcp_tool"
	}
	return pr
}

func (pr proof) tightens(c change) bool {
	switch {
	case c.was == nil:
		return pr.mayCome(*c.now)
	case c.now == nil:
		return pr.mayGo(*c.was)
	case c.was.Kind == inventory.Mode:
		return claudecode.Strictness(c.now.Value.Str()) > claudecode.Strictness(c.was.node().Str())
	case c.was.Kind == inventory.Order:
		return keepsOrder(c.was.node(), c.now.Value)
	}
	return pr.mayGo(*c.was) && pr.mayCome(*c.now)
}

// mayCome reports whether a new item is proven to loosen nothing.
func (pr proof) mayCome(item inventory.Item) bool {
	switch item.Kind {
	case string(settings.Deny), string(settings.Ask), inventory.SkillDenial:
		return item.Restricts
	case string(settings.Allow), inventory.SkillGrant:
		placed, set := pr.place(slotOf(item))
		return item.Restricts || isOrdinary(placed.Rule) && covers(pr.locked[set], placed)
	case inventory.Mode:
		// An agent's mode replaces the session's, which may be stricter.
		return item.Name == defaultMode && !pr.hadMode && claudecode.Strictness(item.Value.Str()) > 0
	case inventory.Order:
		return !item.Grants
	case inventory.Setting, inventory.Sandbox:
		// The sandbox approves the commands that run in it.
		mayStopGuard := pr.hasToolHook && item.Name == "disabledMcpjsonServers[]"
		return item.Restricts && item.Name != "enabled" && !mayStopGuard
	}
	return false
}

// mayGo reports whether the loss of an entry is proven to loosen nothing.
func (pr proof) mayGo(e Entry) bool {
	placed, set := pr.place(e.slot())
	switch e.Kind {
	case string(settings.Allow), inventory.SkillGrant:
		return !placed.IsNegation()
	case string(settings.Deny), string(settings.Ask):
		denials := slot{kind: string(settings.Deny), scope: e.Scope}
		isCovered := covers(pr.present[set], placed) || covers(pr.present[denials], placed)
		return placed.IsNegation() || isCovered || pr.isDead(e.slot())
	case string(settings.Directory), inventory.Order:
		return true
	case inventory.MCPServer, inventory.Helper:
		return !pr.hasToolHook && (e.Kind == inventory.MCPServer || strings.HasSuffix(e.Name, " headersHelper"))
	case inventory.Mode:
		// With no mode given, some releases start in auto mode, which approves more than acceptEdits.
		wasLoosest := e.node().Str() == "bypassPermissions" || e.node().Str() == "auto"
		return e.Name == defaultMode && !pr.hasMode && wasLoosest
	case inventory.Script:
		return pr.isUnchanged(e) // Then a command no longer names it, which is judged by itself.
	case inventory.Setting:
		return slices.Contains(claudecode.GrantLists, strings.TrimSuffix(e.Name, "[]"))
	case inventory.Sandbox:
		// A command that is no longer excluded runs in the sandbox, which approves it.
		key := "sandbox." + strings.TrimSuffix(e.Name, "[]")
		return slices.Contains(claudecode.GrantLists, key) && key != "sandbox.excludedCommands"
	}
	return false
}

// keepsOrder reports whether the rules that are in both lists have the same effect on each other.
func keepsOrder(was, now *jsontree.Node) bool {
	shared := func(list, other *jsontree.Node) []string {
		inOther := map[string]bool{}
		for _, item := range other.Items() {
			inOther[item.Text] = true
		}
		var rules []string
		for _, item := range list.Items() {
			if inOther[item.Text] {
				rules = append(rules, item.Text)
			}
		}
		return inventory.InOrder(rules)
	}
	return was.Is(jsontree.Array) && slices.Equal(shared(was, now), shared(now, was))
}

func (pr proof) isUnchanged(e Entry) bool {
	digest, err := inventory.FileDigest(filepath.Join(pr.project.Root, e.Name))
	isSame := digest == e.Digest || strings.TrimSuffix(digest, inventory.Executable) == e.node().Str()
	return err == nil && isSame && filepath.IsLocal(e.Name)
}

// ordinaryCommand matches plain words that stay in the project, with at most a wildcard at the end.
var ordinaryCommand = lazy.Regexp(`^[\w.][\w.:@,+/-]*(?: [\w.-][\w.:@,+/-]*)*(?:[ :]?\*)?$`)

// isOrdinary is false for a command that an exact rule may approve and a wildcard does not, as with a variable in it.
func isOrdinary(r rule.Rule) bool {
	if r.Tool != "Bash" && r.Tool != "PowerShell" || r.Spec == "" {
		return true
	}
	if !ordinaryCommand().MatchString(r.Spec) || strings.Contains(r.Spec, "..") || r.NeedsExactAllow() {
		return false
	}
	program, _, _ := strings.Cut(r.Spec, " ")
	return strings.HasSuffix(r.Spec, "*") || slices.Contains(claudecode.PlainPrograms, program)
}

// place returns a slot's rule, and the set of rules that it is comparable with.
func (pr proof) place(at slot) (placed rule.Placed, set slot) {
	set, text := slot{kind: at.kind, scope: at.scope}, at.name
	if at.kind == inventory.SkillGrant {
		set.name, text, _ = strings.Cut(at.name, ".md: ")
	}
	restricts := settings.List(at.kind).Restricts()
	return rule.Placed{Rule: rule.Parse(text), At: pr.project.Anchors(at.scope), Restricts: restricts}, set
}

func (pr proof) index(sets map[slot]*rule.Index[bool], at slot) {
	isRule := at.kind == string(settings.Allow) || at.kind == inventory.SkillGrant || settings.List(at.kind).Restricts()
	if !isRule {
		return
	}
	placed, set := pr.place(at)
	if sets[set] == nil {
		sets[set] = rule.NewIndex[bool]()
	}
	if placed.IsNegation() || !pr.isDead(at) {
		sets[set].Add(placed, true)
	}
}

func (pr proof) isDead(at slot) bool {
	placed, _ := pr.place(at)
	list := settings.List(at.kind)
	if at.kind == inventory.SkillGrant {
		list = settings.Allow
	}
	return pr.policy.IsDead(&settings.File{Scope: at.scope, Anchors: placed.At}, list, placed.Text)
}

func covers(index *rule.Index[bool], r rule.Placed) bool { return index != nil && index.Covers(r) }
