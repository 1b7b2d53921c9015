package checks

import (
	"slices"
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
)

const unknownKeyID = "unknown-key"

var unknownKey = Check{
	ID:  unknownKeyID,
	Doc: "A misspelt or misplaced key is ignored",
	Run: func(p *Pass) {
		for _, account := range p.Accounts {
			for _, parent := range []string{"", "permissions", "hooks", "sandbox"} {
				object := account.Root
				if parent != "" {
					object = object.Get(parent)
				}
				for _, member := range object.Members() {
					// In a lost file, only to explain the loss.
					if !account.Fate.Lost() || account.Rejection != nil && account.Rejection.Node == member {
						p.judgeKey(account.File, parent, member)
					}
				}
			}
		}
	},
}

// keysUnder has the keys that bear on permissions, which is far from all that claude knows.
var keysUnder = map[string][]string{
	"":            {"permissions", "hooks", "sandbox", "disableAutoMode"},
	"permissions": {"allow", "ask", "deny", "additionalDirectories", "defaultMode", "disableBypassPermissionsMode", "disableAutoMode"},
	"hooks":       claudecode.HookEvents.All(),
	"sandbox":     {"enabled", "failIfUnavailable", "allowUnsandboxedCommands"},
}

var listSynonyms = map[string]string{
	"allowedtools": "allow", "allowed": "allow", "allowlist": "allow",
	"disallowedtools": "deny", "deniedtools": "deny", "denied": "deny", "denylist": "deny", "disallow": "deny",
}

// meaning returns the path of the key that was probably meant.
func meaning(parent, key string) []string {
	if meant := likelyMeant(key, keysUnder[parent]); meant != "" {
		return strings.Fields(parent + " " + meant)
	}
	if parent != "" && parent != "permissions" {
		return nil
	}
	if list := listSynonyms[fold(key)]; list != "" {
		return []string{"permissions", list}
	}
	for _, home := range []string{"", "permissions", "hooks"} {
		if slices.Contains(keysUnder[home], key) {
			return strings.Fields(home + " " + key)
		}
	}
	return nil
}

func (p *Pass) judgeKey(file *settings.File, parent string, member *jsontree.Node) {
	if slices.Contains(keysUnder[parent], member.Key) || isComment(member.Key) {
		return
	}
	f := finding.Finding{Subject: member.Key, Message: "claude ignores this key"}
	switch meant := meaning(parent, member.Key); {
	case meant != nil:
		lost := file.Collect(member, meant...)
		f.Severity = errorIf(p.loses(lost))
		if tally := lost.Tally(); tally != "" {
			f.Message += " (" + tally + ")"
		}
		home, name := strings.Join(meant[:len(meant)-1], ""), jsontree.Quote(meant[len(meant)-1])
		switch {
		case file.Root.Get(meant...) != nil:
			f.Fix = "Move what it holds into " + strings.Join(meant, ".") + "."
		case home == parent:
			f.Fix, f.Replacement = "Use "+name+".", name
		case home == "":
			f.Fix = "Move it to the top level."
		default:
			f.Fix = "Move it into " + jsontree.Quote(home) + ", as " + name + "."
		}
	case parent == "permissions" || parent == "hooks" && p.Said == nil:
		f.Severity, f.Message, f.Fix = finding.Note, "this key is not one that we know", "If it is not new in Claude Code, it does nothing."
	default:
		return
	}
	f.Location = file.Locate(member.KeySpan)
	p.report(member, f)
}

func isComment(key string) bool {
	return strings.HasPrefix(key, "//") || strings.HasPrefix(key, "#") || strings.HasPrefix(key, "_") || strings.Contains(key, "comment")
}
