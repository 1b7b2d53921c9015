package probe

import (
	"fmt"
	"slices"
	"strings"
)

// Flags are those of claude's command-line flags that bear on permissions.
type Flags struct {
	Settings        string  // a file, or JSON
	SettingSources  *string // nil if absent; empty switches all three sources off
	AllowedTools    []string
	DisallowedTools []string
	AddDirs         []string
	PermissionMode  string
}

// ParseFlags picks the permission flags out of claude's arguments, and leaves the rest behind.
func ParseFlags(args []string) (flags Flags, err error) {
	var skipsPermissions, restricted bool
	for len(args) > 0 && args[0] != "--" {
		name, attached, isAttached := strings.Cut(args[0], "=")
		args = args[1:]
		one := func() (value string) {
			if isAttached {
				return attached
			}
			if len(args) == 0 {
				err = fmt.Errorf("claude's %s has no value; give one, as in --claude-arg=%[1]s=VALUE", name)
				return ""
			}
			value, args = args[0], args[1:]
			return value
		}
		// Like claude, a list flag takes every word up to the next flag, unless written with "=".
		many := func() []string {
			values := []string{one()}
			for !isAttached && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
				values, args = append(values, args[0]), args[1:]
			}
			return values
		}
		switch name {
		case "--settings":
			flags.Settings = one()
		case "--setting-sources":
			flags.SettingSources = new(one())
		case "--allowedTools", "--allowed-tools":
			flags.AllowedTools = append(flags.AllowedTools, many()...)
		case "--disallowedTools", "--disallowed-tools":
			flags.DisallowedTools = append(flags.DisallowedTools, many()...)
		case "--add-dir":
			flags.AddDirs = append(flags.AddDirs, many()...)
		case "--permission-mode":
			flags.PermissionMode = one()
		case "--dangerously-skip-permissions":
			skipsPermissions = true
		case "--restricted":
			restricted = true
		case "--system-prompt", "--append-system-prompt":
			one() // Free text, which may look like a flag.
		}
	}
	if skipsPermissions {
		flags.PermissionMode = "bypassPermissions"
	}
	if restricted {
		flags.SettingSources = new("")
	}
	return flags, err
}

// Loads reports whether --setting-sources leaves "user", "project" or "local" switched on.
func (f Flags) Loads(source string) bool {
	return f.SettingSources == nil || slices.ContainsFunc(strings.Split(*f.SettingSources, ","),
		func(name string) bool { return strings.TrimSpace(name) == source })
}

// args attaches each value to its flag, so that no value can be read as a flag or a prompt.
func (f Flags) args() []string {
	var args []string
	add := func(name string, values ...string) {
		for _, value := range values {
			args = append(args, name+"="+value)
		}
	}
	add("--allowedTools", f.AllowedTools...)
	add("--disallowedTools", f.DisallowedTools...)
	add("--add-dir", f.AddDirs...)
	if f.SettingSources != nil {
		add("--setting-sources", *f.SettingSources)
	}
	if f.PermissionMode != "" {
		add("--permission-mode", f.PermissionMode)
	}
	return args
}
