package probe

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"claude-preflight/probe/loopback"
)

// keptVariable matches those of the job's variables that a jailed claude gets: they say where files and
// programs are, or bear on a verdict. Any other could be a credential.
var keptVariable = lazyPattern(`^(HOME|PATH|USER|LOGNAME|LANG|LC_[A-Z]+|TZ|CI|GITHUB_(ACTIONS|WORKSPACE)|` +
	`XDG_(CONFIG|DATA|CACHE|STATE)_HOME|(ASDF|MISE)_(DATA_)?DIR|NVM_DIR|VOLTA_HOME|PYENV_ROOT|VIRTUAL_ENV|` +
	`PYTHONPATH|NODE_PATH|LD_LIBRARY_PATH|IS_SANDBOX|CLAUDE_CONFIG_DIR|USE_BUILTIN_RIPGREP|ANTHROPIC_MODEL|` +
	`CLAUDE_CODE_(BUBBLEWRAP|CUSTOM_OAUTH_URL|PLUGIN_SEED_DIR|SYNC_PLUGIN_INSTALL))$`)

// steeringVariable matches the variables that steer claude, its runtime, its shell or its loader.
var steeringVariable = lazyPattern(`(?i)^(ANTHROPIC_|CLAUDE|DISABLE_|ENABLE_|USE_|MCP_|OTEL_|API_|MAX_|` +
	`LD_|GLIBC_|GCONV_|BUN_|JSC_|NODE_(OPTIONS|EXTRA|TLS)|BASH|GIT_|RIPGREP_|XDG_)|_PROXY$|` +
	`^(HOME|SHELL|SHELLOPTS|ENV|ZDOTDIR|IS_SANDBOX|DEBUG)$`)

// shellVariable matches what claude or a shell sets for a hook, and what only says how to print.
var shellVariable = lazyPattern(`^(PWD|OLDPWD|SHELL|SHLVL|HOSTNAME|TMPDIR|TERM|NO_COLOR|CLAUDE_PROJECT_DIR)$`)

// HookGets reports whether a hook in the jail has a variable of the job's. See [Rehearsal.SettingsEnv].
func HookGets(name string, settingsEnv map[string]string) bool {
	isFromSettings := settingsEnv[name] != "" && !steeringVariable().MatchString(name)
	return isFromSettings || keptVariable().MatchString(name) || shellVariable().MatchString(name)
}

// noOpShell stands in for bash. Claude takes no other name, and uses the real shell if it finds this one unfit.
// It is a variable so that a test can show that the canary notices.
var noOpShell = "#!/bin/true\n"

// prepareStage writes the files that a jailed claude starts with, and returns its environment and arguments.
func (c Claude) prepareStage(private string, server *loopback.Server, r Rehearsal) (env, args []string, err error) {
	scratch := filepath.Join(private, scratchDir)
	shell := filepath.Join(private, "bash")
	settingsPath := filepath.Join(private, SettingsName)
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return nil, nil, err
	}
	pinned := pinnedVariables(server.URL, scratch, shell)
	pinned[pluginsVariable], err = c.mirrorPlugins(r.Dir, scratch)
	if err != nil {
		return nil, nil, err
	}
	variables := c.keptVariables()
	maps.Copy(variables, pinned)
	variables["PWD"] = r.Dir

	settings, err := r.stageSettings(pinned, variables)
	if err != nil {
		return nil, nil, err
	}
	if err := os.WriteFile(shell, []byte(noOpShell), 0o700); err != nil {
		return nil, nil, err
	}
	if err := os.WriteFile(settingsPath, settings, 0o600); err != nil {
		return nil, nil, err
	}

	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	args = slices.Concat([]string{
		"-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--no-session-persistence",
		"--strict-mcp-config", "--mcp-config=" + server.MCPConfig(), "--settings=" + settingsPath,
	}, r.Flags.VerdictArgs())
	if r.RunHooks {
		args = slices.Concat(args, []string{"--include-hook-events"}, attach("--plugin-dir", r.Flags.PluginDirs...))
	}
	return env, args, nil
}

func (c Claude) keptVariables() map[string]string {
	kept := map[string]string{}
	for _, variable := range c.offlineEnv() {
		name, value, _ := strings.Cut(variable, "=")
		if keptVariable().MatchString(name) {
			kept[name] = value
		}
	}
	return kept
}

func pinnedVariables(url, scratch, shell string) map[string]string {
	return map[string]string{
		// The loopback server is the only proxy, and the only model even if managed settings name another.
		"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",

		"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_AUTH_TOKEN": "", "CLAUDE_CODE_OAUTH_TOKEN": "",
		"CLAUDE_CODE_USE_BEDROCK": "", "CLAUDE_CODE_USE_VERTEX": "", "CLAUDE_CODE_USE_FOUNDRY": "",
		"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1",
		"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1",

		"TMPDIR": scratch, "CLAUDE_CODE_TMPDIR": scratch,
		"CLAUDE_CODE_SHELL": shell, "CLAUDE_CODE_SHELL_PREFIX": "", scrubVariable: "",

		// Python's cache and git's refreshed index are writes that no hook means to make.
		"PYTHONDONTWRITEBYTECODE": "1", "GIT_OPTIONAL_LOCKS": "0",

		// Claude asks its shell which variables are exported. With no answer it would refuse every command that sets one.
		"CLAUDE_CODE_DISABLE_EXPORTED_VARIABLE_PROMPT": "1",

		// Every tool is on offer at once, and no time goes to what only a real model would read.
		"ENABLE_TOOL_SEARCH": "false", "DISABLE_COMPACT": "1", "CLAUDE_CODE_MAX_RETRIES": "0",
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_CERT_STORE": "bundled",
	}
}

// stageSettings is the job's --settings with ours on top. Its env beats that of every file but a managed one.
func (r Rehearsal) stageSettings(pinned, variables map[string]string) ([]byte, error) {
	env := map[string]string{}
	for name, value := range r.SettingsEnv {
		if !r.RunHooks || steeringVariable().MatchString(name) {
			value = variables[name]
		}
		env[name] = value
	}
	maps.Copy(env, pinned)
	encodedEnv, err := json.Marshal(env)
	if err != nil {
		return nil, err
	}

	settings := map[string]jsontext.Value{}
	maps.Copy(settings, r.Settings)
	settings["env"] = encodedEnv
	settings["apiKeyHelper"] = jsontext.Value(`""`)
	settings["skipWebFetchPreflight"] = jsontext.Value(`true`)
	if !r.RunHooks {
		settings["disableAllHooks"] = jsontext.Value(`true`)
	}
	return json.Marshal(settings)
}
