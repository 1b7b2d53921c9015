package project

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"claude-preflight/preflight/internal/rule"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/probe"
)

// addArguments makes a settings file of the rules and directories in the job's flags.
func (p *Project) addArguments() error {
	flags := p.Flags
	if len(flags.AllowedTools)+len(flags.DisallowedTools)+len(flags.AddDirs) == 0 {
		return nil
	}
	text, err := json.Marshal(map[string]probe.Permissions{"permissions": {
		Allow:       rule.Split(strings.Join(flags.AllowedTools, ",")),
		Deny:        rule.Split(strings.Join(flags.DisallowedTools, ",")),
		Directories: flags.AddDirs,
	}})
	if err != nil {
		return fmt.Errorf("claude's arguments are not UTF-8: %w", err)
	}
	file := source.Inline("claude's arguments", string(text))
	p.addText(file, settings.Flag, settings.Arguments, p.Anchors(settings.Flag))
	return nil
}

func (p *Project) addSettingsFlag() error {
	if strings.TrimSpace(p.Flags.Settings) == "" {
		return nil
	}
	text, path := p.readFlag("--settings", p.Flags.Settings)
	if text == nil {
		return fmt.Errorf("the --settings file %s does not exist; a relative path starts at the workspace", path)
	}
	at := p.Anchors(settings.Flag)
	if path != "" {
		at.Source = filepath.Dir(path)
	}
	p.addText(text, settings.Flag, settings.Read, at)
	return nil
}

// readFlag reads a flag's value that is JSON, or else the path of a file. The text is nil if there is no such file.
func (p *Project) readFlag(flag, value string) (text *source.File, path string) {
	inline := strings.TrimSpace(value)
	if strings.HasPrefix(inline, "{") {
		return source.Inline(flag, inline), ""
	}
	path = source.Resolve(p.Dir, value)
	return source.Read(p.Root, path), path
}
