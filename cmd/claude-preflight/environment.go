package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"claude-preflight/probe"
)

const (
	envPrefix = "CLAUDE_PREFLIGHT_"
	// tokenVariable has no flag, since every user can read a command line. Neither claude nor CMD gets it.
	tokenVariable = envPrefix + "GITHUB_TOKEN"
)

// environment is a list of NAME=VALUE.
type environment []string

func (e environment) get(name string) string { return probe.Getenv(e, name) }

func (e environment) without(name string) environment {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

func (e environment) with(name, value string) environment {
	return append(e.without(name), name+"="+value)
}

// flagValue gives kong a flag's variable. An empty one counts as unset,
// since that is how CI systems pass an input that was left out.
func (e environment) flagValue(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	name := envPrefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	value := strings.TrimSpace(e.get(name))
	if value == "" || flag.Name == "version" || flag.Name == "help" {
		return nil, nil
	}
	if !flag.IsSlice() {
		return value, nil
	}
	var values []any
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if line != "" {
			values = append(values, line)
		}
	}
	return values, nil
}
