package inventory

import (
	"github.com/go-json-experiment/json"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
)

// skill takes the fields even of frontmatter that we think is broken, since claude's YAML parser may accept it.
func (t *taker) skill(s *skill.Skill) {
	if s.Err != nil || s.Fault == skill.TooLong {
		t.add(origin{file: s.File, scope: settings.Project}, Grants, Unreadable, s.Name, nil, nil)
	}
	for _, field := range s.Fields {
		from, prefix := origin{s.File, settings.Project, &field.Span}, s.Name+": "
		tools := func(effect Effect, kind string) {
			if field.Span != s.Field(field.Key).Span {
				return // A later field of the same name replaces it.
			}
			for _, tool := range field.Tools() {
				t.add(from, effect, kind, prefix+tool, nil, nil)
			}
		}
		switch field.Key {
		case skill.AllowedTools:
			tools(Grants, SkillGrant)
		case skill.DisallowedTools, "disallowedTools":
			if s.Fault == skill.Sound || s.Fault == skill.RepairNeedsLF {
				tools(Restricts, SkillDenial)
			}
		case "permissionMode":
			t.mode(from, prefix+field.Key, asJSON(field))
		case "hooks":
			t.hooks(from, prefix, settings.Hooks(asJSON(field)))
		case "mcpServers":
			for _, servers := range append([]*jsontree.Node{asJSON(field)}, asJSON(field).Items()...) {
				t.mcpServers(from, prefix, servers)
			}
		case "<<": // A merge key can bring in any of the above.
		default:
			continue
		}
		if field.Key == "<<" || asJSON(field) == nil {
			t.add(from, Grants, Unreadable, s.Name, nil, nil)
		}
	}
}

// asJSON returns nil for a value that JSON cannot hold.
func asJSON(field skill.Field) *jsontree.Node {
	var value any // YAML of no fixed shape
	if field.Value == nil || field.Value.Decode(&value) != nil {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	node, _ := jsontree.Parse(source.Inline("", string(text)))
	return node
}
