package inventory

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/skill"
	"claude-preflight/preflight/internal/source"
)

// skill also takes a digest of frontmatter that we cannot read exactly, since claude may find grants in it.
func (t *taker) skill(s *skill.Skill) {
	if s.Err != nil || s.Fault == skill.TooLong {
		t.add(origin{file: s.File, scope: settings.Project}, Grants, Unreadable, s.Name, nil, nil)
	}
	isExact := s.Fault == skill.Sound || s.Fault == skill.RepairNeedsLF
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
			tools(Restricts, SkillDenial)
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
		isExact = isExact && field.Key != "<<" && asJSON(field) != nil
	}
	if !isExact {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(s.Text)))
		t.add(origin{file: s.File, scope: settings.Project}, Grants, Frontmatter, s.Name, nil, &jsontree.Node{Kind: jsontree.String, Text: digest})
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
