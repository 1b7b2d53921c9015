package inventory

import (
	"slices"
	"strings"

	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/secret"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/shell"
	"claude-preflight/preflight/internal/source"
)

var (
	// switches are the other settings that bring in code or take a guard away.
	switches = strings.Fields(`enableAllProjectMcpServers enabledMcpjsonServers enabledPlugins extraKnownMarketplaces
		disableAllHooks agent allowedHttpHookUrls httpHookAllowedEnvVars`)
	fences = strings.Fields(`permissions.disableBypassPermissionsMode permissions.disableAutoMode disableAutoMode
		disabledMcpjsonServers deniedMcpServers disableSkillShellExecution`)
	// sandboxFences are the sandbox's settings that restrict when they are on. The rest loosen it.
	sandboxFences = strings.Fields(`enabled failIfUnavailable filesystem.denyRead filesystem.denyWrite
		network.deniedDomains network.strictAllowlist credentials.files credentials.envVars`)
	onByDefault = []string{"allowUnsandboxedCommands", "autoAllowBashIfSandboxed"}
)

func (t *taker) settings(file *settings.File) {
	from := origin{file: file.File, scope: file.Scope}
	if file.Broken != nil || ledger.Reject(file) != nil {
		t.add(from, Grants, Unreadable, file.Name, nil, nil)
	}
	for _, entry := range file.Entries {
		effect := Grants
		if entry.Restricts && !entry.IsNegation() {
			effect = Restricts
		}
		t.add(from, effect, string(entry.List), entry.Text, entry.Node, nil)
	}
	t.mode(from, "defaultMode", file.At("permissions.defaultMode"))
	t.hooks(from, "", file.Hooks)
	for _, key := range claudecode.HelperKeys {
		if command := file.At(key); command != nil {
			t.add(from, Grants, Helper, key, command, command)
			t.scripts(from, Grants, shell.Parse(command.Str(), t.Place()))
		}
	}
	for _, variable := range file.At("env").Members() {
		t.add(from, Grants, Env, variable.Key, variable, nil)
		t.items[len(t.items)-1].Value = secretDigest(variable)
	}
	for _, key := range slices.Concat(switches, fences) {
		leaves(key, file.At(key), func(name string, leaf *jsontree.Node) {
			t.add(from, effectOf(leaf, slices.Contains(fences, key), key == "disableAllHooks"), Setting, name, leaf, leaf)
		})
	}
	leaves("", file.At("sandbox"), func(name string, leaf *jsontree.Node) {
		t.add(from, effectOf(leaf, slices.Contains(sandboxFences, name), slices.Contains(onByDefault, name)), Sandbox, name, leaf, leaf)
	})
}

// effectOf judges a setting that restricts when on (a fence), or else grants. To switch off a grant restricts
// only if it would otherwise be on.
func effectOf(value *jsontree.Node, isFence, mayBeOn bool) Effect {
	switch off := value.Is(jsontree.False); {
	case isFence && !off, !isFence && off && mayBeOn:
		return Restricts
	case !isFence && off:
		return 0
	}
	return Grants
}

// leaves visits the scalars and the list items under a node, so that their order does not matter.
func leaves(name string, node *jsontree.Node, visit func(name string, leaf *jsontree.Node)) {
	switch {
	case node == nil:
	case node.Is(jsontree.Array) && !secret.Holds(node.Key):
		for _, item := range node.Items() {
			visit(name, item)
		}
	case node.Is(jsontree.Object) && !secret.Holds(node.Key) && strings.Count(name, ".") < 2:
		for _, member := range node.Members() {
			leaves(strings.TrimPrefix(name+"."+settings.Shorten(member.Key), "."), member, visit)
		}
	default:
		visit(name, node)
	}
}

func (t *taker) mode(from origin, name string, mode *jsontree.Node) {
	if mode == nil {
		return
	}
	effect, isKnown := map[string]Effect{"plan": Restricts, "default": 0, "manual": 0, "dontAsk": 0}[mode.Str()]
	if !isKnown {
		effect = Grants
	}
	t.add(from, effect, Mode, name, mode, mode)
}

func (t *taker) hooks(from origin, prefix string, hooks []settings.Hook) {
	for _, hook := range hooks {
		// A guard is a command that runs too, so a new one is no mere tightening.
		effect := Grants
		if hook.IsGuard() {
			effect |= Restricts
		}
		t.add(from, effect, Hook, prefix+hook.Trigger, hook.Node, hook.Node)
		t.scripts(from, effect, shell.Handler(hook.Node, t.Place()))
	}
}

func (t *taker) mcpFile(text *source.File) {
	from := origin{file: text, scope: settings.Project}
	root, err := jsontree.Parse(text)
	if err != nil {
		t.add(from, Grants, Unreadable, text.Name, nil, nil)
	}
	t.mcpServers(from, "", root.Get("mcpServers"))
}

func (t *taker) mcpServers(from origin, prefix string, servers *jsontree.Node) {
	for _, server := range servers.Members() {
		unnamed := *server
		unnamed.Key = "" // A server may be called "env".
		t.add(from, Grants, MCPServer, prefix+server.Key, server, &unnamed)
		t.scripts(from, Grants, shell.Handler(server, t.Place()))
		t.scripts(from, Grants, shell.Parse(server.Get("headersHelper").Str(), t.Place()))
	}
}
