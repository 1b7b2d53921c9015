package checks

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/claudecode"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/ledger"
	"claude-preflight/preflight/internal/spelling"
)

var unknownAgent = Check{
	ID:  "unknown-agent",
	Doc: "The agent that the job is to run as does not exist",
	Find: func(in *Input) []finding.Finding {
		f := finding.Finding{
			Subject: in.Flags.Agent, Message: "claude will not find the agent " + jsontree.Quote(in.Flags.Agent) + ", and exits",
		}
		file, node := in.Setting("agent")
		if in.Flags.Agent == "" && node != nil {
			f.Subject, f.Location = node.Str(), file.Locate(node.Span)
			f.Message = "claude will not find this agent, and runs with all tools instead"
		}
		if f.Subject == "" || slices.Contains(claudecode.BuiltInAgents, f.Subject) || in.sessionAgent() != nil {
			return nil
		}
		f.Why, f.Cure = whyNoAgent(in, f.Subject)
		// An audit cannot see the agents of the job's user.
		f.Severity = errorIf(in.OnMachine)
		if mayHavePlugins(in) && in.Agent(f.Subject) == nil {
			f.Severity = finding.Warning
			f.Message = "unless a plugin brings it, " + f.Message
		}
		return []finding.Finding{f}
	},
}

func whyNoAgent(in *Input, name string) (why, cure string) {
	known := slices.Clone(claudecode.BuiltInAgents)
	for _, agent := range in.Agents() {
		switch {
		case !in.OnMachine && !agent.Scope.InRepository():
		case agent.Name != name && (agent.File == nil || filepath.Base(agent.File.Path) != name+".md"):
			known = append(known, agent.Name)
		case agent.Flaw != "":
			return agent.File.Name + " does not load: " + agent.Flaw + ".", "Mend that file."
		case agent.Name != name:
			return "An agent goes by the name in its frontmatter, not by its file's.", "Use " + jsontree.Quote(agent.Name) + "."
		case !in.Reads(agent.Scope):
			return "The job's flags switch its folder off.", "Add " + string(agent.Scope) + " to --setting-sources."
		default:
			return "--bare and --safe-mode switch it off.", "Start the job without them."
		}
	}
	meant := spelling.LikelyMeant(name, known)
	if meant != "" {
		return "", "Use " + jsontree.Quote(meant) + "."
	}
	return "", "Define it in .claude/agents, with a name and a description."
}

func mayHavePlugins(in *Input) bool {
	enables := func(account *ledger.Account) bool {
		isOn := func(plugin *jsontree.Node) bool { return !plugin.Is(jsontree.False) }
		return slices.ContainsFunc(account.At("enabledPlugins").Members(), isOn)
	}
	holdsPlugin := func(dir string) bool {
		found, _ := fs.Glob(os.DirFS(dir), "skills/*/"+claudecode.PluginFolder)
		return len(found) > 0
	}
	return len(in.Flags.PluginDirs)+len(in.Flags.PluginURLs) > 0 || slices.ContainsFunc(in.Loaded(), enables) ||
		holdsPlugin(filepath.Join(in.Dir, ".claude")) || in.OnMachine && holdsPlugin(in.UserDir)
}
