package project

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/preflight/internal/source"
)

// lenient accepts what claude accepts in its config.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// readConfig fills in the parts of claude's config that a struct names, and reports whether it could.
func (p *Project) readConfig(parts any) bool {
	file, _, err := source.Open(p.Config.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 1<<30))
	return err == nil && json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), parts, lenient) == nil
}

// ConfigEnv reads the variables that claude's config sets. The config can be large, so ask only when it matters.
func (p *Project) ConfigEnv() map[string]string {
	var config struct {
		Env map[string]string `json:"env"`
	}
	p.readConfig(&config)
	return config.Env
}
