package project

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
)

// lenient accepts what claude accepts in its config.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// readConfig fills in the parts of claude's config that a struct names, and reports whether it could.
func (p *Project) readConfig(parts any) bool {
	content, err := p.Config.Content(context.Background())
	return err == nil && json.Unmarshal(content, parts, lenient) == nil
}

func (p *Project) configEnv() map[string]string {
	var config struct {
		Env map[string]jsontext.Value `json:"env"`
	}
	p.readConfig(&config)
	env := map[string]string{}
	for name, value := range config.Env {
		var text string
		if json.Unmarshal(value, &text, lenient) != nil {
			text = string(value) // Claude takes 1 and true as text.
		}
		env[name] = text
	}
	return env
}

// configPart is what claude's config says about servers, at its top level or for one project.
type configPart struct {
	Servers      jsontext.Value `json:"mcpServers,omitzero"`
	Disabled     jsontext.Value `json:"disabledMcpServers,omitzero"`
	DisabledJSON jsontext.Value `json:"disabledMcpjsonServers,omitzero"`
}

// configServers keeps only those parts of the config, which can be very large.
// A config that cannot be read is reported when trust is looked up.
func (p *Project) configServers() []*ServerFile {
	var config struct {
		configPart
		Projects map[string]configPart `json:"projects"`
	}
	if !p.readConfig(&config) {
		return nil
	}
	asFile := func(scope settings.Scope, part configPart) *ServerFile {
		text, _ := json.Marshal(part, lenient) // It was JSON a moment ago.
		return parseServerFile(scope, source.Inline(p.Config.Path, string(text)))
	}
	var files []*ServerFile
	for _, key := range p.Keys {
		files = append(files, asFile(settings.Local, config.Projects[key]))
	}
	return append(files, asFile(settings.User, config.configPart))
}

// RepositoryVariables names the variables that the repository can set before trust or flags have a say.
// It can if the user's settings or the config lie in the checkout. No start of ours may be steered by them.
func (p *Project) RepositoryVariables() ([]string, error) {
	var names []string
	for _, path := range []string{filepath.Join(p.UserDir, "settings.json"), p.Config.Path} {
		if !p.isInCheckout(path) {
			continue
		}
		file := source.Read(p.Root, path)
		if file == nil {
			continue
		}
		root, err := jsontree.Parse(file)
		if root == nil && err != nil && path == p.Config.Path {
			return nil, fmt.Errorf("cannot tell what %s sets: %w; keep claude's config outside the checkout", file.Name, err)
		}
		for _, variable := range root.Get("env").Members() {
			names = append(names, variable.Key)
		}
	}
	return names, nil
}

// isInCheckout is true of a link in the checkout too, wherever it leads.
func (p *Project) isInCheckout(path string) bool {
	isInside := func(dir string) bool { return source.Within(p.Root, source.Physical(dir)) }
	return slices.ContainsFunc(source.Upward(path), isInside)
}
