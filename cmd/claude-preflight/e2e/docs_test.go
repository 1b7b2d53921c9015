package e2e

import (
	"flag"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"claude-preflight/cmd/claude-preflight/internal/rig"
	"claude-preflight/preflight"
)

var (
	update = flag.Bool("update", false, "rewrite the output in the docs' examples")
	// A block that follows "`name`:" is a file. A console block is commands and their output.
	block         = regexp.MustCompile("(?ms)(?:^`([^`\n]+)`:\n\n)?^```(\\w*)\n(.*?)^```\n")
	claudeVersion = regexp.MustCompile(`\(Claude Code [\d.]+\)`)
)

func pages(t *testing.T) []string {
	t.Helper()
	manual, err := fs.Glob(os.DirFS(rig.Checkout()), "docs/*.md")
	rig.Must(t, err)
	return append(manual, "README.md")
}

// TestDocs runs each section's example on a machine of its own.
func TestDocs(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			files, path := onNewest(t), rig.Checkout()+"/"+page
			written := files.Read(path)
			sections := strings.Split(written, "\n## ")
			for i, section := range sections {
				if strings.Contains(section, "```console\n") {
					sections[i] = onNewest(t).replay(section)
				}
			}
			replayed := strings.Join(sections, "\n## ")
			if *update {
				files.Write(path, replayed)
				return
			}
			equal(t, claudeVersion.ReplaceAllString(written, ""), claudeVersion.ReplaceAllString(replayed, ""))
		})
	}
}

func (m machine) replay(section string) string {
	if strings.Contains(section, "`/etc/") {
		m.ownEtc()
	}
	// So that the examples do not depend on what this machine has installed.
	m.Sh("for name in git mkdir sed cat sh mount; do ln -s $(command -v $name) ../bin; done")
	m.Env = append(m.Env, "PATH="+m.Root+"/bin")
	tidy := strings.NewReplacer(m.Dir, "/w/app", m.Home, "/home/me")

	return block.ReplaceAllStringFunc(section, func(whole string) string {
		match := block.FindStringSubmatch(whole)
		name, language, body := match[1], match[2], match[3]
		if name != "" {
			m.Write(strings.Replace(name, "/etc/", m.Root+"/etc/", 1), body)
		}
		if language != "console" {
			return whole
		}
		var transcript strings.Builder
		for line := range strings.Lines(body) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				transcript.WriteString(line + tidy.Replace(m.Run("/bin/sh", "-c", "exec 2>&1; "+command).Stdout))
			}
		}
		return "```console\n" + transcript.String() + "```\n"
	})
}

func TestEachFindingHasAnExampleAndACure(t *testing.T) {
	t.Parallel()
	var manual string
	for _, page := range pages(t) {
		manual += "\n## \n" + onNewest(t).Read(rig.Checkout()+"/"+page)
	}
	for _, kind := range preflight.Kinds() {
		_, section, _ := strings.Cut(manual, "\n## "+kind.ID+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		holds(t, section, " ["+kind.ID+"]\n", "\nCure: ")
	}
}
