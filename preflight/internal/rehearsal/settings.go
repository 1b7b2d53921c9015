package rehearsal

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/probe"
)

func (j Job) loadedFiles() []*settings.File {
	return slices.DeleteFunc(slices.Clone(j.Files), func(file *settings.File) bool { return !j.Loads(file) })
}

// settingsEnv returns the variables that the settings files set, with no value for a credential.
func (j Job) settingsEnv() (map[string]string, error) {
	env := map[string]string{}
	inConfig, err := j.RepositoryVariables()
	for _, name := range inConfig {
		env[name] = ""
	}
	for _, file := range j.loadedFiles() {
		for _, variable := range file.At("env").Members() {
			env[variable.Key] = variable.Text
			if secret.IsName(variable.Key) {
				env[variable.Key] = ""
			}
		}
	}
	return env, err
}

// claudeWithUserEnv counts the user's own env as the job's, so that IS_SANDBOX and the like hold from there too.
func (j Job) claudeWithUserEnv() probe.Claude {
	claude := j.Claude
	claude.Env = slices.Clone(claude.Env)
	for _, file := range j.loadedFiles() {
		if file.Scope != settings.User || file.InCheckout() {
			continue
		}
		for _, variable := range file.At("env").Members() {
			// These two have already chosen the file.
			if variable.Key != "HOME" && variable.Key != "CLAUDE_CONFIG_DIR" {
				claude.Env = append(claude.Env, variable.Key+"="+variable.Text)
			}
		}
	}
	return claude
}

// flagSettings returns the members of the job's --settings, fit to be put in a file elsewhere.
func (j Job) flagSettings() map[string]jsontext.Value {
	members := map[string]jsontext.Value{}
	for _, file := range j.loadedFiles() {
		if file.Scope != settings.Flag || file.Reach != settings.Read {
			continue
		}
		moved := anchoredRules(file)
		for _, member := range file.Root.Members() {
			members[member.Key] = jsontext.Value(member.Canonical(func(_, node *jsontree.Node) string { return moved[node] }))
		}
	}
	return members
}

// anchoredRules rewrites, as JSON strings, the path rules that start at the directory of their file.
func anchoredRules(file *settings.File) map[*jsontree.Node]string {
	moved := map[*jsontree.Node]string{}
	for _, entry := range file.Entries {
		startsAtFile := strings.HasPrefix(entry.RawSpec, "/") && !strings.HasPrefix(entry.RawSpec, "//")
		if entry.List != settings.Directory && entry.Flaw == rule.Sound && entry.IsPath() && startsAtFile {
			dir := strings.TrimSuffix(filepath.Clean(entry.At.Source), "/")
			moved[entry.Node] = jsontree.Quote(rule.Format(entry.Tool, "/"+escapePath(dir)+entry.RawSpec))
		}
	}
	return moved
}
