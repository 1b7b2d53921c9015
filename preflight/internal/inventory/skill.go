package inventory

import (
	"path/filepath"
	"slices"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/skill"
)

// skill also takes a digest of frontmatter that we cannot read exactly, since claude may find anything in it.
func (t *taker) skill(s *skill.Skill) {
	if s.Err != nil || s.Fault == skill.TooLong {
		t.unreadable(s.File)
		return
	}
	from := inProject(s.File)
	isExact := s.IsExact
	first := len(t.Items)
	for _, field := range s.Fields {
		value := field.JSON()
		isExact = isExact && value != nil
		if value != nil {
			item := from
			item.Span = &field.Span
			t.field(item, s, field, value)
		}
	}
	if s.IsOversized {
		t.add(from, Field, s.Name+": (too large to load)", nil) // Its limits are lost with it.
	}
	// Some releases lose such frontmatter, which matters unless it only grants.
	if s.Fault == skill.RepairNeedsLF {
		isExact = isExact && !slices.ContainsFunc(t.Items[first:], func(item Item) bool { return item.Kind != SkillGrant })
	}
	if !isExact {
		from.Grants = true
		t.Items = append(t.Items, from.withDigest(Frontmatter, Digest(s.Text)))
	}
}

// sharedNames takes the skills and commands that go by one name. Claude loads only one of them, so even a file
// without fields can hide another's limits, or bring its grants out when it goes.
func (t *taker) sharedNames(skills []*skill.Skill) {
	bearers := map[string]int{}
	for _, s := range skills {
		for _, name := range s.CommandNames() {
			bearers[name]++
		}
	}
	for _, s := range skills {
		if slices.ContainsFunc(s.CommandNames(), func(name string) bool { return bearers[name] > 1 }) {
			t.add(inProject(s.File), Field, s.Name+": (shares its name)", nil)
		}
	}
}

func (t *taker) field(from Item, s *skill.Skill, field skill.Field, value *jsontree.Node) {
	prefix, key := s.Name+": ", field.Key
	isDenial := key == "disallowedTools" || key == skill.DisallowedTools && !s.IsAgent
	switch {
	case s.IsAgent && key == "description" && value.Str() != "":
		t.add(from, Field, prefix+key, nil) // Without one the agent does not exist, and nor do its limits.
	case slices.Contains(claudecode.HarmlessFields, key) && (!s.IsAgent || key != "description"):
	case key == "name" && !s.IsAgent && value.Str() == filepath.Base(filepath.Dir(s.Path)):
	case isToolList(value) && key == skill.AllowedTools && !s.IsAgent:
		from.Grants = true
		for _, tool := range field.Tools() {
			t.add(from, SkillGrant, prefix+tool, nil)
		}
	case isToolList(value) && isDenial:
		from.Restricts = true
		for _, tool := range field.Tools() {
			t.add(from, SkillDenial, prefix+tool, nil)
		}
	case isToolList(value) && key == "tools" && len(field.Tools()) > 0:
		t.add(from, Field, prefix+key, listOf(slices.Compact(slices.Sorted(slices.Values(field.Tools())))))
	case key == "permissionMode":
		t.mode(from, prefix+key, value)
	case key == "hooks" && value.Is(jsontree.Object):
		from.NeedsTrust = s.IsAgent
		t.hooks(from, prefix, value)
	case key == project.ServersKey && (value.Is(jsontree.Object) || value.Is(jsontree.Array)):
		t.agentServers(from, s, value)
	default:
		from.IsOpaque = !isPlain(key, value) && key != "agent"
		t.add(from, Field, prefix+pathStep(key), value)
	}
}

func isToolList(value *jsontree.Node) bool {
	return !slices.ContainsFunc(value.OneOrMany(), func(item *jsontree.Node) bool { return !item.Is(jsontree.String) })
}

// agentServers takes a list in which each item declares servers, or names one that is declared elsewhere.
func (t *taker) agentServers(from Item, s *skill.Skill, list *jsontree.Node) {
	inline := from
	inline.NeedsTrust = s.IsAgent
	for _, item := range list.OneOrMany() {
		if item.Is(jsontree.Object) {
			t.servers(inline, s.Name+": ", item)
		} else {
			t.add(from, Field, s.Name+": "+project.ServersKey+"[]", item)
		}
	}
	if list.Is(jsontree.Object) {
		t.add(from, Field, s.Name+": "+project.ServersKey+"{}", nil) // A change of shape counts too.
	}
}
