package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
)

// strayKey is a key that is not among those that bear on permissions.
type strayKey struct {
	parent string
	member *jsontree.Node
	// meant is the path of the key that was probably meant, or nil.
	meant []string
}

func strayKeys(file *settings.File) []strayKey {
	var strays []strayKey
	for _, parent := range []string{"", "permissions", "hooks", "sandbox"} {
		for _, member := range file.Root.Get(strings.Fields(parent)...).Members() {
			if !slices.Contains(claudecode.PermissionKeys[parent], member.Key) && !isComment(member.Key) {
				strays = append(strays, strayKey{parent, member, meaning(parent, member.Key)})
			}
		}
	}
	for _, wrapper := range []string{"settings", "claude"} {
		member := file.Root.Get(wrapper, "permissions")
		if member != nil {
			strays = append(strays, strayKey{wrapper, member, []string{"permissions"}})
		}
	}
	return strays
}

// meaning returns the path of the key that was probably meant, or nil.
func meaning(parent, key string) []string {
	respelt := spelling.LikelyMeant(key, claudecode.PermissionKeys[parent])
	synonym := synonymOf(key)
	outer, inner, isDotted := strings.Cut(key, ".")
	switch {
	case parent == "" && isDotted && outer != "" && slices.Contains(claudecode.PermissionKeys[outer], inner):
		return []string{outer, inner}
	case respelt != "":
		return strings.Fields(parent + " " + respelt)
	case parent != "" && parent != "permissions":
		return nil
	case synonym != "":
		return []string{"permissions", synonym}
	}
	for _, home := range []string{"", "permissions", "hooks"} {
		if slices.Contains(claudecode.PermissionKeys[home], key) {
			return strings.Fields(home + " " + key)
		}
	}
	return nil
}

// synonymOf returns the key under "permissions" for which people also write this one, or "".
func synonymOf(key string) string {
	switch spelling.Fold(key) {
	case "permissionmode":
		return "defaultMode"
	case "allowedtools", "allowed", "allowlist":
		return "allow"
	case "disallowedtools", "deniedtools", "denied", "denylist", "disallow":
		return "deny"
	}
	return ""
}

func (s strayKey) cure(file *settings.File) (cure, replacement string) {
	last := len(s.meant) - 1
	home, name := strings.Join(s.meant[:last], ""), jsontree.Quote(s.meant[last])
	switch {
	case file.Root.Get(s.meant...) != nil:
		return "Move what it holds into " + strings.Join(s.meant, ".") + ".", ""
	case home == s.parent:
		return "Use " + name + ".", name
	case home == "":
		return "Move it to the top level.", ""
	}
	return "Move it into " + jsontree.Quote(home) + ", as " + name + ".", ""
}

func isComment(key string) bool {
	return strings.HasPrefix(key, "//") || strings.IndexAny(key, "#_") == 0 || strings.Contains(key, "comment")
}
