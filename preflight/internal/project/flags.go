package project

import (
	"fmt"
	"path/filepath"
	"slices"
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
	p.addText(text, settings.Flag, settings.Read, p.flagAnchors(path))
	return nil
}

// ReplacedSettings reads each --settings that a later one replaces, unless its text is read all the same.
func (p *Project) ReplacedSettings() []*settings.File {
	var files []*settings.File
	for _, value := range p.Flags.ReplacedSettings {
		text, path := p.readFlag("--settings", value)
		isRead := func(f *settings.File) bool { return !f.Unread() && f.Text == text.Text }
		if text != nil && !slices.ContainsFunc(p.Files, isRead) {
			files = append(files, settings.Parse(text, settings.Flag, p.flagAnchors(path)))
		}
	}
	return files
}

// flagAnchors are for a --settings file. Its path is empty if the flag holds JSON.
func (p *Project) flagAnchors(path string) rule.Anchors {
	at := p.Anchors(settings.Flag)
	if path != "" {
		at.Source = filepath.Dir(path)
	}
	return at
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
