package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/spelling"
)

const unknownKeyID = "unknown-key"

var unknownKey = Check{
	ID:  unknownKeyID,
	Doc: "A misspelt or misplaced key is ignored",
	Find: func(in *Input) []finding.Finding {
		var findings []finding.Finding
		for _, account := range in.Loaded() {
			for _, stray := range strayKeys(account.File) {
				// Claude itself reports the hook events that it does not know.
				isWorthANote := stray.parent == "permissions" || stray.parent == "hooks" && in.Said == nil
				if stray.meant != nil || isWorthANote {
					findings = append(findings, strayFinding(in, account.File, stray))
				}
			}
		}
		return findings
	},
}

func strayFinding(in *Input, file *settings.File, stray strayKey) finding.Finding {
	f := finding.Finding{Location: file.Locate(stray.member.KeySpan), Subject: stray.member.Key}
	if stray.parent == "hooks" {
		f.Alias = finding.Name{ID: ruleSkippedID, Subject: "hooks." + stray.member.Key}
	}
	if stray.meant == nil {
		f.Severity = finding.Note
		f.Message = "this key is not one that we know"
		f.Why = "If it is not new in Claude Code, it does nothing."
		return f
	}
	lost := file.Collect(stray.member, stray.meant...)
	f.Severity = severityOfLoss(in, file, lost, modeIn(stray.member, stray.meant))
	f.Message = withTally("claude ignores this key", lost)
	f.Cure, f.Replacement = stray.cure(file)
	return f
}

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

var synonyms = map[string]string{
	"permissionmode": "defaultMode",

	"allowedtools": "allow", "allowed": "allow", "allowlist": "allow",
	"disallowedtools": "deny", "deniedtools": "deny", "denied": "deny", "denylist": "deny", "disallow": "deny",
}

func meaning(parent, key string) []string {
	respelt := spelling.LikelyMeant(key, claudecode.PermissionKeys[parent])
	synonym := synonyms[spelling.Fold(key)]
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
