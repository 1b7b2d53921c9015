package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Live sends one real prompt, which proves login and model. Unlike a probe, it runs the
// repository's hooks, helpers and MCP servers, and costs a request.
func (c Claude) Live(ctx context.Context, dir string, flags Flags) error {
	_, err := c.LiveSession(ctx, dir, flags)
	return err
}

// LiveSession is like [Claude.Live], and also says which servers and plugins did not load.
// It leaves no transcript, which could be taken for the job's or resumed by it.
func (c Claude) LiveSession(ctx context.Context, dir string, flags Flags) (*Session, error) {
	args := slices.Concat(
		[]string{"-p", "reply with: ok", "--output-format", "stream-json", "--verbose", "--no-session-persistence"},
		flags.VerdictArgs(),
		flags.extensionArgs(),
		attachIfSet("--settings", flags.Settings),
	)
	// Left alone, claude does not wait for a slow server, and so never says that it failed.
	wait := cmp.Or(c.Timeout, DefaultTimeout) / 2
	env := append(slices.Clone(c.Env),
		"MCP_CONNECTION_NONBLOCKING=0", fmt.Sprint("MCP_CONNECT_TIMEOUT_MS=", wait.Milliseconds()))
	return inPrivateDir(c, func(private string) (*Session, error) {
		out, err := c.run(ctx, private, dir, env, args...)
		if err != nil {
			return nil, err
		}
		session, answer, err := readLive(out.stdout)
		if err != nil {
			return nil, &Error{Problem: "cannot read the live session: " + err.Error()}
		}
		if out.status.Success() && session.HasResult && session.Failure == "" {
			return session, nil
		}
		if session.Failure == FailureNoTurn {
			return nil, &Error{Problem: "the live prompt did not reach the model; see if a UserPromptSubmit hook blocks it"}
		}
		out.stderr += answer
		if session.ID != "" {
			out.stdout = "" // The messages tell a person nothing, and can hold a hook's output.
		}
		return nil, out.failure("the live prompt failed; check that claude is logged in and can reach its model")
	})
}

// readLive also returns the result's text, which says what went wrong.
func readLive(stdout string) (session *Session, answer string, err error) {
	session = &Session{}
	for m, err := range Messages(strings.NewReader(stdout)) {
		if err != nil {
			return nil, "", err
		}
		if err := session.Add(m); err != nil {
			return nil, "", err
		}
		answer += m.Result
	}
	return session, answer, nil
}

// extensionArgs are the flags that decide which servers and plugins a session loads.
func (f Flags) extensionArgs() []string {
	args := slices.Concat(
		attach("--mcp-config", f.MCPConfigs...),
		attach("--plugin-dir", f.PluginDirs...),
		attach("--plugin-url", f.PluginURLs...),
	)
	if f.StrictMCPConfig {
		args = append(args, "--strict-mcp-config")
	}
	if f.Bare {
		args = append(args, "--bare")
	}
	if f.SafeMode {
		args = append(args, "--safe-mode")
	}
	return args
}
