package dialog

import (
	"strings"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/trustfile"
)

const keyVariable = "ANTHROPIC_API_KEY"

// variable is one of the session's variables, and the settings file that sets it, if one does.
type variable struct {
	value string
	file  *settings.File
}

// keyInUse returns the API key that claude asks about. Its value is empty if there is none.
func keyInUse(p *project.Project) variable {
	inConfig := p.ConfigEnv()
	lookUp := func(name string) variable {
		file, node := p.Strongest("env."+name, func(f *settings.File) bool { return !f.Unread() && f.Broken == nil })
		if file != nil {
			return variable{node.Text, file}
		}
		if value, ok := inConfig[name]; ok {
			return variable{value: value}
		}
		return variable{value: p.Getenv(name)}
	}
	for _, name := range claudecode.ProviderSwitches {
		if claudecode.IsTrue(lookUp(name).value) {
			return variable{}
		}
	}
	return lookUp(keyVariable)
}

func (key variable) isFromRepository() bool { return key.file != nil && key.file.Scope.InRepository() }

// answer puts the key in the list of "approved" or of "rejected" keys.
func (key variable) answer(list string) trustfile.Edit {
	characters := []rune(strings.TrimSpace(key.value))
	tail := characters[max(len(characters)-claudecode.APIKeyTail, 0):]
	return addItem(string(tail), claudecode.APIKeyAnswersKey, list)
}

func (s Session) apiKey() []dialog {
	key := keyInUse(s.Project)
	if key.value == "" {
		return nil
	}
	f := finding.Finding{
		Subject: APIKey, Message: "claude would ask whether to use the key in " + keyVariable, Cure: s.cure(APIKey),
	}
	if key.isFromRepository() {
		f.File = key.file.Name
		f.Why = "A key that the repository sets is never approved for it."
		f.Cure = "Move " + keyVariable + " from this file to the environment. " + f.Cure
	}
	return []dialog{{f, []trustfile.Edit{key.answer("approved"), key.answer("rejected")}}}
}
