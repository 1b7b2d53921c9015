package checks

import (
	"errors"
	"path/filepath"
	"slices"

	"claude-preflight/preflight/finding"
	"claude-preflight/preflight/internal/jsontree"
	"claude-preflight/preflight/internal/project"
	"claude-preflight/preflight/internal/settings"
	"claude-preflight/preflight/internal/source"
	"claude-preflight/preflight/internal/spelling"
)

var mcpConfigIgnored = Check{
	ID:  "mcp-config-ignored",
	Doc: "A file of MCP servers is unusable, or is not one that claude reads",
	Find: func(in *Input) (found []finding.Finding) {
		for _, file := range in.serverFiles() {
			f := unusableServerFile(file)
			if f == nil || in.whyUnread(file) != "" {
				continue
			}
			f.Subject, f.Message = file.Name, "claude starts no server from this file: "+f.Message
			switch {
			case errors.Is(file.Broken, jsontree.ErrTooComplex):
				f.Severity, f.Message = finding.Note, "this file was not checked: "+file.Broken.Error()
			case file.Scope == settings.Flag:
				f.Severity, f.Why = finding.Error, "Claude exits at once over a faulty --mcp-config."
			default:
				// A plugin's own file has another form, and one above the checkout is not the repository's.
				isOwn := source.Within(in.Root, file.Path) && !project.IsPlugin(filepath.Dir(file.Path))
				f.Severity = errorIf(isOwn)
			}
			found = append(found, *f)
		}
		return slices.Concat(found, findReplacedServers(in), findMisplacedServers(in))
	},
}

// unusableServerFile begins a finding if claude takes nothing from a file that is not blank.
func unusableServerFile(file *project.ServerFile) *finding.Finding {
	if syntax, ok := errors.AsType[*jsontree.SyntaxError](file.Broken); ok {
		return &finding.Finding{Location: withoutExcerpt(file, syntax.Span), Message: syntax.Problem, Cure: syntax.Cure}
	}
	if file.Broken != nil {
		return &finding.Finding{Location: file.Whole(), Message: file.Broken.Error(), Cure: "Make it a readable JSON file."}
	}
	if file.Root == nil || file.Root.Get(project.ServersKey).Is(jsontree.Object) {
		return nil
	}
	f := &finding.Finding{
		Location: file.Whole(), Message: `it has no "mcpServers" object`,
		Cure: `Write it as {"mcpServers": {"NAME": {"command": "…"}}}.`,
	}
	holdsServers := false
	for _, member := range file.Root.Children {
		holdsServers = holdsServers || len(member.Children) > 0
		if member.Key == "servers" || spelling.LikelyMeant(member.Key, []string{project.ServersKey}) != "" {
			f.Location, f.Replacement = withoutExcerpt(file, member.KeySpan), jsontree.Quote(project.ServersKey)
			f.Cure = "Use " + f.Replacement + "."
		}
	}
	if !holdsServers && file.Scope != settings.Flag {
		return nil
	}
	return f
}

// withoutExcerpt locates a span but shows none of its line, which is likely to hold a credential.
func withoutExcerpt(file *project.ServerFile, span source.Span) finding.Location {
	if file.Path == "" {
		return file.Whole()
	}
	location := file.Locate(span)
	location.Excerpt = finding.Excerpt{}
	return location
}

func findReplacedServers(in *Input) (found []finding.Finding) {
	var replaced []project.Server
	for _, file := range in.serverFiles() {
		if file.Broken == nil && in.whyUnread(file) == "" {
			replaced = append(replaced, file.ReplacedServers()...)
		}
	}
	if len(replaced) == 0 {
		return nil
	}
	declared, rules := in.declaredServers(), mcpRules(in)
	for _, server := range replaced {
		if declared[server.Name] != nil {
			continue
		}
		allows := func(r mcpRule) bool { return r.List == settings.Allow && r.server == nameInRules(server.Name) }
		found = append(found, finding.Finding{
			Severity: errorIf(slices.ContainsFunc(rules, allows)), Subject: server.Name,
			Location: withoutExcerpt(server.File, server.Node.KeySpan),
			Message:  "the MCP server " + settings.Shorten(server.Name) + ` is lost: a later "mcpServers" replaces its list`,
			Why:      "Only the last key of a name counts.", Cure: "Merge the lists.",
		})
	}
	return found
}

func findMisplacedServers(in *Input) (found []finding.Finding) {
	files := in.misplacedServerFiles()
	if len(files) == 0 {
		return nil
	}
	declared := in.declaredServers()
	for _, file := range files {
		if !slices.ContainsFunc(file.Servers(), func(server project.Server) bool { return declared[server.Name] == nil }) {
			continue
		}
		f := finding.Finding{
			Severity: finding.Warning, Subject: project.ServersKey, Message: "claude looks for no MCP servers in this file",
			Location: withoutExcerpt(file, file.Root.Get(project.ServersKey).KeySpan),
			Cure:     "Move them to .mcp.json beside the .claude folder, or start the job with --mcp-config and this file.",
		}
		if file.Scope == settings.User {
			f.Cure = "Add each with `claude mcp add --scope user`, or start the job with --mcp-config and this file."
		}
		found = append(found, f)
	}
	return found
}
